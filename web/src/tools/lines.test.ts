import { expect, test } from "vitest";
import { edited, list, pairs } from "./lines";

test("a pair splits at its first sign, and a line without one is refused", () => {
  expect(pairs("=").read("\ufeffA = b=c\r\n\r\nEMPTY=\r\n")).toEqual({ A: "b=c", EMPTY: "" });
  expect(pairs(": ").read("Origin:https://a.example")).toEqual({ Origin: "https://a.example" });
  expect([pairs("=").read("A=b\nlost"), pairs("=").read("=b")]).toEqual([undefined, undefined]);
});

test("arguments that lines cannot hold survive a form that leaves them alone", () => {
  const command = ["sh", "-c", "one\ntwo", ""];
  expect(edited(list, list.write(command), command)).toEqual(command);
  expect(edited(list, "node\n\n server.js ", command)).toEqual(["node", "server.js"]);
});
