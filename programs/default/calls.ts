// A reply's tool calls: their order, and those that lead nowhere.
import type { Context, Proposal, Request } from "abide";
import { type Progress } from "./mind";

const WARN_AT_REPEATS = 3;
export const MAX_REPEATS = 7;
const REPEATING = "You have made the same call several times, with the same result. Do something else, or answer now. If you wait for something, set an alarm. If you go on, the run will be ended.";

/** Whether a reply has a call that its server did not take for one. One that it only quotes as code is none. */
export function holdsCall(text: string, { tools }: Context): boolean {
  if (/<\|?tool_calls?[|>_]|\[TOOL_CALLS\]|<function(=|_calls?>)|<invoke name=|<\|python_tag\|>/.test(text.replace(/```[^]*?```|`[^`\n]*`/g, ""))) return true;
  const end = text.replace(/```\w*/g, "").trim();
  const call = /(^|\s)[[{][\s[{]*("(type|id|think)":[^,]*,\s*|"(function|tool_calls?)":[\s[{]*)*"(name|tool)":\s*"(?<name>[^"]+)",\s*"(arguments|parameters|args|input)":\s*["{]/.exec(end);
  const isTool = tools.some(({ name }) => call?.groups?.name?.replace(/_tool$/, "") === name);
  return call !== null && /[\]}]$|<\/tool_call>$/.test(end) && (call.index === 0 || isTool);
}

/** Calls run side by side, but for those that touch the same thing, which keep their order. */
export function schedule(entry: number, proposals: Proposal[]): Request[] {
  return proposals.map((proposal, index) => ({
    key: `call ${index}`,
    after: proposals.slice(0, index).flatMap((earlier, at) => (conflict(earlier, proposal) ? [`call ${at}`] : [])),
    accept: proposal.effect !== "read" && proposal.effect !== null && !(proposal.name === "call" && proposal.args?.name === "decline"),
    proposal: { entry, index },
  }));
}

function conflict(earlier: Proposal, later: Proposal): boolean {
  const writes = ({ effect }: Proposal): boolean => typeof effect === "object" && effect !== null;
  const file = ({ args }: Proposal): string | undefined => (typeof args.path === "string" ? args.path.split("/").pop() : undefined);
  const usesFiles = (call: Proposal): boolean => file(call) !== undefined || ["read", "write", "edit", "grep"].includes(call.name);
  // A delegate gets the files as they are when it begins.
  if (later.name === "delegate" && (writes(earlier) || earlier.effect === "spawn")) return true;
  // A command may use any file, so it is ordered with the file tools. Commands given together run together.
  if ((earlier.effect === "spawn") !== (later.effect === "spawn")) return usesFiles(earlier) || usesFiles(later);
  return (writes(earlier) || writes(later)) && (file(earlier) === file(later) || later.effect === "read");
}

/** Closes a round of calls. One that differs from all recent ones, if only in a result, is progress. */
export function isStuck(progress: Progress): boolean {
  const { round, rounds } = progress;
  if (round === null) return false;
  Object.assign(progress, { round: null, rounds: [...rounds.slice(-7), round], repeats: rounds.includes(round) ? progress.repeats + 1 : 0 });
  if (progress.repeats === WARN_AT_REPEATS) progress.advice = REPEATING;
  return progress.repeats >= MAX_REPEATS;
}
