import { expect, test } from "vitest";
import { fieldsOf, hasFields, valuesOf } from "./fields";

const text = { type: "string" };
const schema = {
  properties: {
    text,
    note: text,
    level: { type: "number", enum: [1, 2] },
    loud: { type: "boolean" },
    tags: { type: "array", items: text },
    at: { type: "object", properties: { "x/y": { type: "integer" } } },
  },
  required: ["text", "at"],
};

test("a form gives typed values, exact text, and nothing for what is blank", () => {
  const held: Record<string, string> = { text: " a\nb ", level: "2", tags: '["a, b"]', "at/x%2Fy": "0" };
  expect(valuesOf(fieldsOf(schema), (name) => [held[name] ?? ""])).toEqual({
    text: " a\nb ",
    level: 2,
    tags: ["a, b"],
    at: { "x/y": 0 },
  });
});

test("an edit loses nothing of a saved value", () => {
  expect(valuesOf(fieldsOf(schema, { note: "" }), () => [""])).toEqual({ note: "", at: {} });
  expect([{ note: "a" }, { other: 1 }, [1]].map((value) => hasFields(schema, value))).toEqual([
    true,
    false,
    false,
  ]);
});
