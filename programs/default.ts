// The default program: ask the model, run what it proposes, and repeat until it has answered.
import type { Block, Context, Continuation, Host, Input, Reply, Request, Result } from "abide";
import { holdsCall, isStuck, MAX_REPEATS, schedule } from "./default/calls";
import { cutFor, dropsOldOutput, isNearlyFull, shortensSummary, summarise, takeRefusal, takeSummary } from "./default/compaction";
import { doubtOf, firstCall, firstDoubt, noteResult } from "./default/doubts";
import { ask, digest, fail, HOST, load, type Mind, notesOf, type Progress, promptOf, start, viewOf } from "./default/mind";
import { readNamed, takeNamed } from "./default/named";
import { takeHits, turn } from "./default/prompt";

const MAX_WASTED = 3;
/** Of one reply. The host tells the model that the others were not run. */
const MAX_CALLS = 128;
const RECALLED = 5;
/** A source's firing in a longer chat than this gets only its last entries, cut to a size. */
const APART_TOKENS = 8000;
const APART_ENTRIES = 12;
const APART_BYTES = 4000;
const HOUR = 3_600_000;
const EMPTY = "Your last reply was empty. Answer now, if only to say what you have done.";
const WRITTEN_CALL = "Your last reply had a tool call in its text, where nothing runs it. Make it as a real call, of a tool that you were offered, or answer in words.";

export default function step(context: Context, host: Host): Continuation {
  const saved: Mind["saved"] = [];
  const fresh: Progress = { owed: false, late: false, unread: null, notesAt: null, listing: null, topic: null, names: null, files: [], apart: "no", compact: "no", compacted: false, refused: { turns: 0, summaries: 0 }, whole: null, cut: 0, wasted: 0, advice: null, mustCall: [], doubt: null, round: null, rounds: [], repeats: 0 };
  const mind: Mind = { context, host, progress: load({ host, saved }, "run", "progress", fresh), saved, outputs: [], remarks: [] };

  let decided: Continuation | null = null;
  for (const input of context.inputs) {
    if (input.kind === "message" || input.kind === "events") hear(mind, input);
    if (input.kind === "compact") mind.progress.compact = "asked";
    if (input.kind === "result") decided = take(mind, input) ?? decided;
  }
  const continuation = decided ?? goOn(mind);
  const changed = saved.filter((it) => it.changed);
  return { ...continuation, outputs: mind.outputs, remarks: mind.remarks, state: changed.map(({ scope, key, value }) => ({ scope, key, value })) };
}

function hear(mind: Mind, input: Input & { kind: "message" | "events" }): void {
  const { context, host, progress } = mind;
  if (input.kind === "events" && !progress.owed && progress.notesAt === null) {
    const { from, summary, sent, withdrawals } = viewOf(mind);
    // An alarm that comes soon is most likely a part of the work in hand, whose prompt is still cached.
    const goesOn = context.now - sent.at < HOUR && input.events.every(({ type }) => type === "alarm");
    if (!goesOn && host.tokens(from, input.entry) > APART_TOKENS) {
      progress.apart = "yes";
      Object.assign(viewOf(mind), { summary, from: input.entry, withdrawals });
      const excerpt = { from: Math.max(from, input.entry - APART_ENTRIES), to: input.entry, bytes: APART_BYTES };
      const lead: Block[] = [{ text: `${HOST} Only the end of this chat is shown, next. Use recall for more.` }, { excerpt }];
      promptOf(mind).inserts = lead.map((block) => ({ entry: input.entry - 1, block }));
    }
  }
  if (input.kind === "message" && input.from === "user") Object.assign(progress, { repeats: 0, rounds: [], late: true, doubt: firstDoubt(input.text), mustCall: context.model?.nativeTools === false ? firstCall(input.text) : [], apart: progress.apart === "no" ? "no" : "joined" });
  const topic = input.kind === "message" ? input.text : (input.events[0]?.task ?? "");
  if (progress.notesAt === null && topic.trim() !== "") progress.topic = progress.names = start(topic, 1000);
  Object.assign(progress, { owed: true, unread: progress.unread ?? input.entry });
}

/** Takes in one result. The host has put a tool's beside its proposal. */
function take(mind: Mind, result: Result): Continuation | null {
  const { progress } = mind;
  const { key, reply, output, failure } = result;
  // Whatever was cancelled is simply asked for again, if the run is allowed to go on.
  if (failure?.status === "cancelled") return null;
  if (key === "notes") [progress.notesAt, notesOf(mind).text] = [result.operation, output?.text ?? ""];
  if (key === "listing") progress.listing = output?.text ?? (failure?.status === "refused" ? null : "");
  if (key === "recall") takeHits(mind, result);
  takeNamed(mind, result);
  if (key.startsWith("call ")) noteResult(progress, result);
  // A sum is the same in whichever order the results come.
  if (key.startsWith("call ") && progress.round !== null) progress.round += digest(`${key} ${output?.exitCode} ${output?.text ?? failure?.message}`.replace(/_[0-9a-z]{18}\b/g, ""));
  if (key !== "turn" && key !== "summary") return null;

  if (failure?.code === "E_CONTEXT_TOO_LONG") return takeRefusal(mind, key);
  // A message that came while the model was failing has a try of its own.
  if (key === "turn" && failure?.code.startsWith("E_MODEL_") && progress.late) return null;
  if (!reply) return fail(failure?.message ?? "The model gave no reply.");
  return key === "turn" ? takeReply(mind, reply) : takeSummary(mind, reply);
}

function takeReply(mind: Mind, reply: Reply): Continuation | null {
  const { context, progress, outputs } = mind;
  const { entry, proposals, used } = reply;
  if (entry === null) return null;
  const steered = context.conversation.length > entry + 1;
  if (progress.whole !== null) mind.remarks.push("The conversation's summary was too long for the model, so its end was left out.");
  Object.assign(progress, { compacted: false, refused: { turns: 0, summaries: 0 }, whole: null, unread: steered ? entry + 1 : null });
  viewOf(mind).measured = used && { tokens: used.input + used.output, through: entry + 1 };
  if (reply.stop === "refused") return fail(`The model's provider declined to answer. ${reply.text}`.trim());

  const written = proposals.length === 0 && reply.stop === "complete" && holdsCall(reply.text, context);
  if (proposals.length > 0 || written) {
    progress.wasted = proposals.every((proposal) => proposal.malformed) ? progress.wasted + 1 : 0;
    if (progress.wasted >= MAX_WASTED) {
      const [flaw, cure] = written ? ["written as text", "A test of the model finds the tool style that works for it."] : ["cut off or malformed", "Ask for less at once, or try another model."];
      return fail(`The model's tool calls were ${flaw} ${MAX_WASTED} times in a row, so none ran. ${cure}`);
    }
    if (written) progress.advice = WRITTEN_CALL;
    else progress.round = digest(JSON.stringify(proposals.map(({ name, args }) => [name, args])));
    return written ? null : ask(schedule(entry, proposals.slice(0, MAX_CALLS)));
  }
  progress.advice = reply.stop === "complete" && !steered ? doubtOf(mind, reply.text) : null;
  if (progress.advice !== null) return null;
  // Words beside the sign of silence may matter, so only the sign goes.
  const text = context.request === null || context.delegating ? reply.text.replace(/^[^\p{L}\p{N}]*no[_\\ ]*reply[^\p{L}\p{N}]*$/iu, "").replace(/\s+[*_`"]*NO_REPLY[*_`".!\s]*$/, "") : reply.text;
  if (text.trim() !== "") outputs.push(text);
  if (reply.stop === "truncated" && !steered) {
    return fail("The reply was cut off at the model's output cap, or at what the budget allowed. Ask it to go on.");
  }
  const pending = context.delegating || context.background.length > 0 || context.question !== null || context.awaiting !== null;
  const blank = text.trim() === "" && context.request !== null && !steered && !pending;
  if (blank && progress.wasted > 0) return fail("The model gave an empty reply twice. Ask again, or try another model.");
  Object.assign(progress, { owed: steered || blank, wasted: blank ? 1 : 0, advice: blank ? EMPTY : null });
  return null;
}

function goOn(mind: Mind): Continuation {
  const { context, progress } = mind;
  if (context.inFlight.length > 0) return { next: { wait: context.inFlight } };
  if (progress.apart === "joined") progress.apart = "no";
  const view = viewOf(mind);
  if (view.withdrawals !== context.conversation.withdrawals) startOver(mind);
  if (progress.compact === "asked") {
    const cut = progress.unread ?? context.conversation.length;
    if (view.from < cut) return summarise(mind, cut);
    mind.outputs.push("There is nothing to compact.");
    progress.compact = "no";
  }
  // What a person or a mind has been asked is theirs to answer. Anything else that comes meanwhile is dealt with.
  const asked = context.question !== null || context.awaiting !== null;
  if (asked && (!progress.owed || progress.unread === null)) return { next: { listen: "message" } };
  if (!progress.owed && context.background.length > 0) return { next: { wait: context.background } };
  if (!progress.owed) return { next: context.delegating ? { listen: "message" } : { finish: "done" } };
  if (progress.notesAt === null) return lookAround(mind);
  const reads = progress.names === null ? [] : readNamed(mind);
  if (reads.length > 0) return ask(reads);
  if (isStuck(progress)) return fail(`The model made the same call ${MAX_REPEATS + 1} times with the same result, so the run was ended. Say what it should do instead.`);

  if (progress.compact === "too long" || (!progress.compacted && isNearlyFull(mind))) {
    const cut = cutFor(mind);
    if (cut > view.from && !dropsOldOutput(mind, cut)) return summarise(mind, cut);
    if (progress.compact === "too long" && !shortensSummary(mind)) {
      return fail("This message is too long for the model's context. Put it in a file, or choose a model with a longer context.");
    }
  }
  return turn(mind);
}

/** A right has been withdrawn. The summary, the notes and the instructions may hold what it gave, so each is made anew. */
function startOver(mind: Mind): void {
  const { context, progress } = mind;
  const view = viewOf(mind);
  Object.assign(view, { withdrawals: context.conversation.withdrawals, summary: null, measured: null, from: progress.apart === "no" ? 0 : view.from });
  Object.assign(progress, { notesAt: null, files: [], whole: null, compacted: false });
  promptOf(mind).basis = null;
}

function lookAround({ context, progress }: Mind): Continuation {
  const { topic, apart } = progress;
  const places = [...(context.remembers ? ["memory"] : []), ...(apart === "yes" ? ["conversations"] : [])];
  const recall: Request = { key: "recall", tool: { name: "recall", args: { query: topic, in: places, limit: RECALLED, profile: false } } };
  const workspace: Request[] = [
    { key: "notes", tool: { name: "workspace_instructions", args: {} } },
    { key: "listing", tool: { name: "workspace_listing", args: {} } },
  ];
  progress.topic = null;
  return ask(topic !== null && places.length > 0 ? [...workspace, recall] : workspace);
}
