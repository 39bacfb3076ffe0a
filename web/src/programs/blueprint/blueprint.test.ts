import { expect, test } from "vitest";
import { connected, follows, linksOf, parse, removed, renamed, type Blueprint } from "./blueprint";

const blueprint: Blueprint = {
  id: "flow",
  nodes: [
    { id: "a", call: "read" },
    { id: "ab", call: "write", args: { path: "x" }, after: ["a"], when: { value: "a.text", not: "" } },
  ],
  edges: [{ from: "a.text", to: "ab.content" }],
  output: "a.text",
};

test("a node's new name reaches all that refers to it, and nothing else", () => {
  const text = JSON.stringify(blueprint).replaceAll(/"a(?=[".])/g, '"file');
  expect(renamed(blueprint, "a", "file")).toEqual(JSON.parse(text));
});

test("a removed node leaves no link to it", () => {
  const left = removed(blueprint, "a");
  expect([left.nodes.map(({ id }) => id), linksOf(left), left.output]).toEqual([["ab"], [], undefined]);
});

test("an edge replaces a fixed value, and a cycle can be foreseen", () => {
  expect(connected(blueprint, "input.path", "ab.path").nodes[1]!.args).toEqual({});
  expect([follows(blueprint, "ab", "a"), follows(blueprint, "a", "ab")]).toEqual([true, false]);
});

test("what cannot be drawn is not parsed", () => {
  const twice = JSON.stringify({ ...blueprint, nodes: [blueprint.nodes[0], blueprint.nodes[0]] });
  for (const text of ["{", "[]", '{"id":"x","nodes":[null]}', twice]) expect(parse(text)).toBeUndefined();
  expect(parse('{"id":"x","nodes":[]}')).toEqual({ id: "x", nodes: [], edges: [] });
});
