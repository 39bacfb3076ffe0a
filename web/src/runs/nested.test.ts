import { expect, test } from "vitest";
import { nested } from "./nested";

test("children follow their parent, and a run whose parent is on another page stays at the top", () => {
  const newestFirst = [
    { run: "orphan", parent: "elsewhere", started: 5 },
    { run: "grandchild", parent: "first", started: 4 },
    { run: "second", parent: "lead", started: 2 },
    { run: "first", parent: "lead", started: 2 },
    { run: "lead", started: 1 },
  ];
  expect(nested(newestFirst).map(({ run, depth }) => `${depth} ${run}`)).toEqual([
    "0 orphan",
    "0 lead",
    "1 first",
    "2 grandchild",
    "1 second",
  ]);
});
