import type { Call, Note, Turn } from "../wire/schema";
import { reached } from "./reached";

/** Times are in milliseconds. A span with no `time` was not measured, or has not ended, and gets no bar. */
export interface Span {
  turn: number;
  kind: "model" | "tool" | "approval";
  name: string;
  subject?: string | null;
  failed: boolean;
  running: boolean;
  time?: { start: number; end: number; first?: number | null };
}

function callSpan(turn: number, call: Call): Span {
  const { tool, subject } = reached(call);
  const measured = call.timing === "measured" && call.took_us != null;
  return {
    turn,
    kind: "tool",
    name: tool,
    subject,
    failed: call.outcome === "failed" || !!call.exit_code,
    running: call.outcome === "waiting",
    time: measured ? { start: call.called, end: call.called + call.took_us! / 1000 } : undefined,
  };
}

function approvalSpans(turn: number, note: Note): Span[] {
  if (!("waiting" in note)) return [];
  const { t, answered } = note.waiting;
  const time = answered == null ? undefined : { start: t, end: answered };
  return [{ turn, kind: "approval", name: "", failed: false, running: !time, time }];
}

export function spansOf(turn: Turn): Span[] {
  const { number, returned, used } = turn;
  const measured = turn.timing === "measured" && returned != null;
  const model: Span = {
    turn: number,
    kind: "model",
    name: turn.model ?? "",
    failed: returned != null && !turn.stopped,
    running: returned == null,
    time: measured
      ? {
          start: used?.took_us == null ? turn.t : returned - used.took_us / 1000,
          end: returned,
          first: turn.first_at,
        }
      : undefined,
  };
  return [
    model,
    ...turn.notes.flatMap((note) => approvalSpans(number, note)),
    ...turn.calls.map((call) => callSpan(number, call)),
  ];
}

/** The time during which at least one of the spans ran, so that parallel ones count once. */
export function busy(spans: Span[]): number {
  let total = 0;
  let reached = -Infinity;
  for (const { start, end } of spans.flatMap((span) => span.time ?? []).sort((a, b) => a.start - b.start)) {
    total += Math.max(0, end - Math.max(start, reached));
    reached = Math.max(reached, end);
  }
  return total;
}
