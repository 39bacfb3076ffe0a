import { expect, test, vi } from "vitest";
import type { Cost } from "../wire/schema";
import { cacheRate, count, duration, money, spent } from "./format";

vi.hoisted(() => vi.stubGlobal("localStorage", { getItem: () => "en" }));

const cost: Cost = {
  spent: 0,
  calls: 2,
  unpriced: 0,
  estimated: 0,
  tokens: 9,
  input: 8,
  output: 1,
  cached: null,
  cache_input: 0,
};

test("what is unknown is never shown as 0", () => {
  expect([
    count(null),
    money(null),
    duration(undefined),
    cacheRate(cost),
    spent({ ...cost, unpriced: 2 }),
  ]).toEqual(Array(5).fill("unknown"));
  expect([count(0), spent(cost), cacheRate({ ...cost, cached: 0, cache_input: 8 })]).toEqual([
    "0",
    "$0.00",
    "0%",
  ]);
});

test("a total with an unpriced call is a lower bound", () => {
  expect(spent({ ...cost, spent: 1_500_000, unpriced: 1 })).toBe("≥ $1.50");
});

test("a small sum keeps its digits", () => {
  expect([3, 1234, 20_000].map(money)).toEqual(["$0.000003", "$0.0012", "$0.02"]);
});

test("a duration is in µs under 10 ms and in ms from there", () => {
  expect([9999, 10_000, 61_000_000].map(duration)).toEqual(["9,999 µs", "10 ms", "61,000 ms"]);
});
