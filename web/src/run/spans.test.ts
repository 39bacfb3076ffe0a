import { expect, test } from "vitest";
import type { Call, Turn } from "../wire/schema";
import { busy, spansOf } from "./spans";

const call: Call = {
  operation: "op",
  tool: "exec",
  arguments_at: "cas:0",
  outcome: "answered",
  at: 1,
  called: 100,
  took_us: 50_000,
  timing: "measured",
  render: "terminal",
};
const turn: Turn = {
  number: 1,
  opened: 1,
  t: 0,
  returned: 90,
  timing: "measured",
  purpose: "reply",
  estimated: false,
  calls: [],
  notes: [],
};

test("parallel spans count once", () => {
  const calls = [call, { ...call, called: 120 }, { ...call, called: 125, took_us: 1000 }];
  expect(busy(spansOf({ ...turn, calls }).filter((span) => span.kind === "tool"))).toBe(70);
});

test("no duration is drawn from what was not measured", () => {
  const spans = spansOf({ ...turn, timing: "unmeasured", calls: [{ ...call, timing: "unmeasured" }] });
  expect(spans.map((span) => span.time)).toEqual([undefined, undefined]);
});
