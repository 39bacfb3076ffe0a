import { expect, test } from "vitest";
import { Entries } from "../design/forms";
import type { ChannelField } from "../wire/schema";
import { entryOf, valuesOf } from "./kinds";

test("a kind's values are its own fields that were filled in, and a switch is true", () => {
  const typed: [string, ChannelField["form"], string][] = [
    ["loft", "text", " north "],
    ["url", "url", " "],
    ["ringed", "switch", "on"],
    ["replace", "switch", ""],
    ["key", "secret", "on"],
  ];
  const data = new FormData();
  data.set("replace", "on");
  const fields = typed.map(([name, form, text]) => {
    const field = { name, form, label: name, about: "", required: false };
    data.set(entryOf(field), text);
    return field;
  });
  const kind = { name: "pigeon", title: "Pigeon", steps: [], fields, abilities: [] };
  expect(valuesOf(kind, new Entries(data))).toEqual({ loft: "north", ringed: true, key: "on" });
});
