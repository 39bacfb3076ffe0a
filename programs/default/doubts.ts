// A small model often says that it has acted where it has not, or gives up at the first error. It is asked once more.
import type { Result } from "abide";
import { type Mind, type Progress } from "./mind";

const CLAIM = /^(?:(?:ok|okay|sure|done|noted|alright|got it)\W+)*I(?:'ll| will|'ve| have(?! no)| \w+ed| set| put| made| wrote| ran)\b/i;
/** A sentence that tells the agent to keep something. One that asks, or that says what its writer remembers, does not. */
const KEEP = /(?<!(?:\b(?:I|we|do you|did you|to)|n['’]t|not) )\b(?:remember|memori[sz]e)\b|\b(?:keep|bear) .{0,12}in mind|\bdon['’]?t (?:let me )?forget|\bfrom now on\b|\b(?:in|for) future\b|^(?:please )?(?:always|whenever|note that)\b/i;
const KEPT = /^noted\b|\bI(?:'ll| will|'ve| have) (?:remember|remind|noted?|keep|kept)\b/i;
const LONGEST_CLAIM = 240;
const DOUBTS = {
  page: "You have not fetched the page that the message names, so you do not know what it says. If the answer needs it, fetch it now. Otherwise reply again.",
  command: "You have not run the command in the message, so you do not know what it prints. If the owner wants it run, exec it now. Otherwise reply again.",
  keep: "You have used no tool, so that will be forgotten. Keep it now. If it changes a fact of the profile, give that fact as `replaces`.",
  file: "You have used no tool, so nothing has happened and nothing will. Do it now.",
  claim: "You have used no tool, so nothing has happened and nothing will. If the request needs a tool, use it now. Otherwise reply again.",
  error: "The last call failed, so the request is not met. Read its error. If a corrected call or another tool can do it, use that now. Otherwise say what failed.",
};

/** Asked in words alone, it would only say the same again. It is made to call only where the message itself asks for such a thing. */
const MUST_CALL: Partial<Record<keyof typeof DOUBTS, string[]>> = { keep: ["remember", "alarm"], file: ["read", "write", "edit", "exec", "alarm", "remember"] };

export function firstDoubt(message: string): Progress["doubt"] {
  if (/https?:\/\/\S/.test(message)) return "page";
  if (/`[^`\n]+`/.test(message)) return "command";
  // What is to hold from now on in a file is an edit.
  if (/\w\.[a-z]{2,4}\b/.test(message)) return "file";
  const tells = (sentence: string): boolean => !sentence.endsWith("?") || /^(?:can|could|would|will) you\b/i.test(sentence);
  const keeps = (message.match(/[^.!?\n]+\??/g) ?? []).map((sentence) => sentence.trim()).some((sentence) => tells(sentence) && KEEP.test(sentence));
  return keeps ? "keep" : "claim";
}

/** Told plainly to remember a thing, it would as soon write a file, where no later conversation looks. */
export function firstCall(message: string): string[] {
  return firstDoubt(message) === "keep" && /\bremember(?: that| this|:)/i.test(message) ? (MUST_CALL.keep ?? []) : [];
}

/** What was refused, or may have taken effect, is not to be tried another way. */
export function noteResult(progress: Progress, { output, failure }: Result): void {
  const erred = failure ? failure.status === "failed" && failure.code !== "E_TIMEOUT" : (output?.exitCode ?? 0) !== 0;
  if (progress.doubt !== "raised") progress.doubt = erred ? "error" : null;
}

/** What the model is told in place of sending its reply. */
export function doubtOf({ context, progress }: Mind, reply: string): string | null {
  const doubt = progress.doubt === "claim" && reply.length <= LONGEST_CLAIM && KEPT.test(reply) ? "keep" : progress.doubt;
  if (doubt === null || doubt === "raised" || context.model?.nativeTools !== false || (context.callsLeft ?? 2) < 2) return null;
  if ((doubt === "claim" || doubt === "file") && !(reply.length <= LONGEST_CLAIM && CLAIM.test(reply.trim()))) return null;
  Object.assign(progress, { doubt: "raised", mustCall: MUST_CALL[doubt] ?? [] });
  return DOUBTS[doubt];
}
