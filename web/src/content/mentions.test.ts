import { expect, test } from "vitest";
import { mentioned, without } from "./mentions";

test("only a whole line with a locator names stored content", () => {
  const kept = ["See [image cas:01]", "[image https://example.com/a.png]", "[image cas:../api/session]"];
  const text = [...kept, "[transcript of cas:0a]", "[image cas:0b]", "[image cas:0b]"].join("\r\n");
  expect([mentioned(text, "image"), mentioned(text, "transcript of")]).toEqual([["cas:0b"], ["cas:0a"]]);
  expect(without(text, "image", "transcript of")).toBe(kept.join("\n"));
});
