// A small model often says that it has acted where it has not, or gives up at the first error. It is asked once more.
import type { Result } from "abide";
import { type Mind, type Progress } from "./mind";

const CLAIM = /^(?:(?:ok|okay|sure|done|noted|alright|got it)\W+)*I(?:'ll| will|'ve| have(?! no)| \w+ed| set| put| made| wrote| ran)\b/i;
const LONGEST_CLAIM = 240;
const DOUBTS = {
  page: "You have not fetched the page that the message names, so you do not know what it says. If the answer needs it, fetch it now. Otherwise reply again.",
  command: "You have not run the command in the message, so you do not know what it prints. If the owner wants it run, exec it now. Otherwise reply again.",
  claim: "You have used no tool, so nothing has happened and nothing will. If the request needs a tool, use it now. Otherwise reply again.",
  error: "The last call failed, so the request is not met. Read its error. If a corrected call or another tool can do it, use that now. Otherwise say what failed.",
};

export function firstDoubt(message: string): Progress["doubt"] {
  if (/https?:\/\/\S/.test(message)) return "page";
  return /`[^`\n]+`/.test(message) ? "command" : "claim";
}

/** What was refused, or may have taken effect, is not to be tried another way. */
export function noteResult(progress: Progress, { output, failure }: Result): void {
  const erred = failure ? failure.status === "failed" && failure.code !== "E_TIMEOUT" : (output?.exitCode ?? 0) !== 0;
  if (progress.doubt !== "raised") progress.doubt = erred ? "error" : null;
}

/** What the model is told in place of sending its reply. */
export function doubtOf({ context, progress }: Mind, reply: string): string | null {
  const { doubt } = progress;
  if (doubt === null || doubt === "raised" || context.model?.nativeTools !== false || (context.callsLeft ?? 2) < 2) return null;
  if (doubt === "claim" && !(reply.length <= LONGEST_CLAIM && CLAIM.test(reply.trim()))) return null;
  progress.doubt = "raised";
  return DOUBTS[doubt];
}
