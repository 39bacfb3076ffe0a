import { expect, test } from "vitest";
import { NONE, shapeOf, valueOf } from "./shape";

test.each([
  [{ type: ["number", "null"] }, ["2.5"], 2.5],
  [{ type: ["integer", "null"] }, [""], NONE],
  [{ type: "boolean" }, [], false],
  [{ type: ["string", "null"], enum: ["low", null] }, ["low"], "low"],
  [{ type: "array", items: { enum: ["files", "network"] } }, [], []],
  [{ type: "array" }, [" a, b ,"], ["a", "b"]],
])("a form for %j that holds %j sends %j", (schema, held, value) => {
  expect(valueOf(shapeOf({ schema }), held)).toEqual(value);
});
