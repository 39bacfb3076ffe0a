import { expect, test } from "vitest";
import { turnsBetween, withChanges, withDraft, withPage } from "./rounds";
import type { Draft, RoundsAnswer } from "./schema";

function answer(head: number, said: Record<number, string>): RoundsAnswer {
  const turns = Object.entries(said).map(([number, text]) => ({
    number: Number(number),
    said: text,
    opened: 1,
    t: 0,
    timing: "measured" as const,
    purpose: "reply" as const,
    estimated: false,
    calls: [],
    notes: [],
  }));
  return { run: "run_a", head, prelude: { calls: [], notes: [] }, turns };
}

test("a pushed turn replaces the turn with its number", () => {
  const rounds = withChanges(
    withChanges(undefined, answer(5, { 60: "a", 61: "b" })),
    answer(8, { 61: "B", 62: "c" }),
  );
  expect([rounds.head, rounds.last, turnsBetween(rounds, 1, 62).map((turn) => turn.said)]).toEqual([
    8,
    62,
    ["a", "B", "c"],
  ]);
});

test("a page that arrives after a push does not undo it", () => {
  const rounds = withPage(
    withChanges(undefined, answer(8, { 2: "new", 60: "z" })),
    answer(7, { 1: "a", 2: "old" }),
  );
  expect([rounds.head, turnsBetween(rounds, 1, 60).map((turn) => turn.said)]).toEqual([8, ["a", "new", "z"]]);
});

test("a draft grows, and starts over at a reset or another attempt", () => {
  const piece: Draft = { run: "run_a", operation: "op_a", attempt: 1, reset: false, said: "ab", thought: "" };
  expect(
    [piece, { ...piece, reset: true }, { ...piece, attempt: 2 }].map((next) => withDraft(piece, next).said),
  ).toEqual(["abab", "ab", "ab"]);
});
