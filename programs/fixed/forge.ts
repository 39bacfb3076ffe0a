// What a birth, a migration and a repair share: write a program, build it, check it in a trial, adopt it.
// Each failure goes back to the model, until the run's budget ends the loop.
import type { Context, Continuation, Host, Json, Request, Result } from "abide";

export interface Order {
  /** What the model is to do. */
  brief: string;
  /** The program or artifact that it starts from. */
  base?: string;
  /** What it is bound as. The default is `main`. */
  name?: string;
  /** What is written must have a default export. */
  thinks: boolean;
  mind?: string | null;
  /** The suites that it must meet the baseline on. */
  suites?: string[] | null;
  /** Messages that it must answer. */
  messages?: string[];
  /** It is left for the owner to adopt. */
  review?: boolean;
}

/** Saved for the conversation, so that a later run can take it up. */
interface Draft {
  reply: string;
  flaw: string;
  artifact: string;
  /** The model's own checks. It may rewrite them, and cannot pass by leaving them out. */
  checks: string[];
  attempts: number;
}

export type Progress = { going: Continuation } | { artifact: string; reply: string };

export const FORMAT = `Reply with the whole file in one \`\`\`ts block. For another file than the entry, which is shown first, begin its block with // FILE: PATH.
It may import only its own files, types from "abide", and the default program from "abide/default". There is no I/O, no console and no timer.
After the code you may add up to two lines "CHECK: a message => a word that the answer must have", which are tried in a sandbox.`;

export function ask(note: string, request: Request): Continuation {
  return { note, requests: [request], next: { wait: [request.key] } };
}

export function tool(note: string, key: string, name: string, args: Json): Continuation {
  return ask(note, { key, tool: { name, args } });
}

export function fail(reason: string): Continuation {
  return { next: { finish: { failed: reason } } };
}

export function done(said: string): Continuation {
  return { outputs: [said], next: { finish: "done" } };
}

/** What the owner is told of a program that is left for review. */
export function offer(address: string, artifact: string): string {
  return `A program for ${address} has passed its check, as ${artifact}. It waits for you to adopt it.`;
}

/** These programs have one operation in flight at a time. One that was cancelled is no result. */
export function resultOf({ inputs }: Context): Result | undefined {
  return inputs.filter((input) => input.kind === "result").find((input) => input.failure?.status !== "cancelled");
}

/** Present while there is nothing to decide. */
export function waiting({ inFlight, model }: Context): Continuation | null {
  if (inFlight.length > 0) return { next: { wait: inFlight } };
  return model ? null : { note: "Waiting for a model.", next: { listen: "message" } };
}

/** The rest of each line that begins with that word and a colon. */
export function tagged(reply: string, word: string): string[] {
  const lines = reply.replace(/```[\s\S]*?```/g, "").split("\n");
  return lines.flatMap((line) => line.match(new RegExp(`^\\W*${word}\\W*:\\s*(.+)`, "i"))?.[1]?.trim() ?? []);
}

function filesIn(reply: string, entry: string): Record<string, string> {
  const blocks = [...reply.matchAll(/^ *```[a-z]*\s*\n([\s\S]*?)^ *```/gim)].map((block) => block[1] ?? "");
  const sources = (blocks.length > 0 ? blocks : [reply]).filter((text) => /\bexport\b/.test(text));
  return Object.fromEntries(sources.map((text) => [text.match(/^\/\/ FILE: (\S+)/)?.[1] ?? entry, text]));
}

function casesFor(checks: string[], messages: string[]): Json[] {
  const start = { parts: ["program", "settings", "skills", "state"] };
  const check = (name: string, say: string, expected: Json): Json => ({ name, start, inputs: [{ say }], outcomes: [{ reply: expected }] });
  const own = checks.map((line) => line.split("=>").map((part) => part.trim().replace(/^"|"$/g, "")));
  const whole = own.filter(([say, word]) => say && word);
  const answered = ["Hello. Who are you?", ...messages].map((say, index) => check(index ? `message ${index}` : "greeting", say, { matches: "\\S" }));
  return [...answered, ...whole.map(([say = "", word = ""], index) => check(`check ${index + 1}`, say, word))];
}

/** One step of the loop. `source` is what the model is shown of the base, and `key` tells one order's draft from another's. */
export function forge(context: Context, host: Host, order: Order, source: string, key = "draft"): Progress {
  const draft = host.state<Draft>("conversation", key) ?? { reply: "", flaw: "", artifact: "", checks: [], attempts: 0 };
  const going = (continuation: Continuation): Progress => ({ going: { ...continuation, state: [{ scope: "conversation", key, value: draft }] } });
  const write = (flaw: string): Progress => {
    Object.assign(draft, { flaw, attempts: draft.attempts + 1 });
    const last = flaw && `# Your last attempt\n${draft.reply.slice(0, 60_000)}\n\n# What was wrong with it\n${flaw}\n\nWrite it again, whole.`;
    const text = [order.brief, source && `# The program now\n${source}`, last].filter(Boolean).join("\n\n");
    const note = `${flaw && `${flaw.slice(0, 600)} `}Writing a program (attempt ${draft.attempts}).`;
    return going(ask(note, { key: "write", model: { instructions: `You write the TypeScript program of an agent.\n${FORMAT}`, blocks: [{ text }], purpose: "aside" } }));
  };
  const check = (): Progress => {
    const args = { cases: casesFor(draft.checks, order.messages ?? []), suites: order.suites ?? [], compare: Boolean(order.suites), candidate: { program: draft.artifact } };
    return going(tool("Checking how it behaves, in a trial.", "check", "evaluate", args));
  };

  const { key: stage, reply, output, failure } = resultOf(context) ?? {};
  if (stage === "write") {
    if (!reply) return going(fail(failure?.message ?? "The model gave no reply."));
    draft.reply = reply.text.slice(0, 100_000);
    const checks = tagged(reply.text, "CHECK").filter((line) => line.includes("=>"));
    if (checks.length > 0) draft.checks = checks.slice(0, 2).map((line) => line.slice(0, 2000));
    const entry = source.match(/^=== (\S+)/)?.[1] ?? "main.ts";
    const files = filesIn(reply.text, entry);
    if (Object.keys(files).length === 0) return write(reply.stop === "truncated" ? "The reply was cut off. Write less." : "The reply had no program.");
    const from: Record<string, Json> = source && order.base ? { base: order.base } : { entry };
    return going(tool("Building it.", "build", "build_program", { files, ...from, ...(order.name ? { name: order.name } : {}) }));
  }
  if (stage === "build") {
    if (!output) return write(`It did not build:\n${failure?.message}`);
    const built = JSON.parse(output.text) as { artifact: string; kind: string };
    if (order.thinks !== (built.kind === "program")) return write(order.thinks ? "It has no default export." : "It must have no default export.");
    if (source && built.artifact === order.base) return write("It is the same program as before.");
    draft.artifact = built.artifact;
    if (!source || !order.base) return check();
    return going(tool("Comparing its tools and state with the old program's.", "diff", "library", { topic: "diff", name: order.base, to: built.artifact }));
  }
  if (stage === "diff") {
    const lost = output?.text.match(/^Removed: .*/gm);
    return lost ? write(`It must keep all that the old program declares.\n${lost.join("\n")}`) : check();
  }
  if (stage === "check") {
    if (!output) return going(fail(failure?.message ?? "The check gave no result."));
    const { verdict, reason, cases } = JSON.parse(output.text) as { verdict: string; reason: string; cases: { passed: boolean }[] };
    const failed = cases.filter((one) => !one.passed);
    // Another program mends neither a fault nor a lack of cases.
    if (verdict === "invalid" || (verdict !== "meets" && failed.length === 0)) return going(fail(reason));
    if (verdict !== "meets") return write(`It failed its check. ${reason}\n${JSON.stringify(failed)}`);
    if (order.review) return draft;
    return going(tool("Adopting it.", "adopt", "adopt_program", { artifact: draft.artifact, ...(order.mind ? { mind: order.mind } : {}) }));
  }
  if (stage === "adopt") return output ? draft : write(`It could not be adopted: ${failure?.message}`);
  return write(draft.flaw);
}
