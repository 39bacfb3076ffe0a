import { expect, test } from "vitest";
import { commandLine, edited, list, pairs, withVariables } from "./lines";

test("a pair splits at its first sign, and a line without one is refused", () => {
  expect(pairs("=").read("\ufeffA = b=c\r\n\r\nEMPTY=\r\n")).toEqual({ A: "b=c", EMPTY: "" });
  expect(pairs(": ").read("Origin:https://a.example")).toEqual({ Origin: "https://a.example" });
  expect([pairs("=").read("A=b\nlost"), pairs("=").read("=b")]).toEqual([undefined, undefined]);
});

test("items that lines cannot hold survive a form that leaves them alone", () => {
  const command = ["sh", "-c", "one\ntwo", ""];
  expect(edited(list, list.write(command), command)).toEqual(command);
  expect(edited(list, "node\n\n server.js ", command)).toEqual(["node", "server.js"]);
});

test("a command is split as a shell splits it", () => {
  const words = commandLine.read(`\ufeffKEY=a=b npx -y \\\r\n  "my notes" it\\'s\n--root=/a ''`)!;
  expect(withVariables(words, { OTHER: "x" })).toEqual({
    command: ["npx", "-y", "my notes", "it's", "--root=/a", ""],
    env: { KEY: "a=b", OTHER: "x" },
  });
  expect(commandLine.read(commandLine.write(words))).toEqual(words);
  expect(['npx "open', "KEY=1", " "].map(commandLine.read)).toEqual([undefined, undefined, undefined]);
});
