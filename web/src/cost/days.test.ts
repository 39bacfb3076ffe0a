import { expect, test } from "vitest";
import type { Cost } from "../wire/schema";
import { lastDays } from "./days";

test("days without calls keep their place, across a month's end", () => {
  const cost: Cost = {
    spent: 5,
    calls: 1,
    unpriced: 0,
    estimated: 0,
    tokens: 2,
    input: 1,
    output: 1,
    cache_input: 0,
  };
  expect(lastDays([["2028-02-28", cost]], "2028-03-01", 3)).toEqual([
    ["2028-02-28", cost],
    ["2028-02-29", undefined],
    ["2028-03-01", undefined],
  ]);
});
