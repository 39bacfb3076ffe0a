// The lead plans and reviews, and never acts. Another mind does the work, with the default program.
import type { Context, Continuation, Host, Json, Request } from "abide";
import act from "abide/default";

interface Work {
  goal: string;
  plan: string;
  report: string;
  round: number;
}

const MAX_ROUNDS = 3;
const VERDICT: Json = {
  type: "object",
  properties: { met: { type: "boolean" }, say: { type: "string" } },
  required: ["met", "say"],
  additionalProperties: false,
};

export default function step(context: Context, host: Host): Continuation {
  if (context.address !== context.agent.name) return act(context, host);

  const work = host.state<Work>("run", "work") ?? { goal: "", plan: "", report: "", round: 0 };
  const ask = (request: Request): Continuation => ({
    state: [{ scope: "run", key: "work", value: work }],
    requests: [request],
    next: { wait: [request.key] },
  });
  const think = (key: string, instructions: string, text: string, output?: Json): Continuation =>
    ask({ key, accept: true, model: { instructions, blocks: [{ text }], purpose: "aside", output } });
  const delegate = (note: string): Continuation => {
    work.round += 1;
    return ask({ key: "act", accept: true, tool: { name: "delegate", args: { task: `${work.goal}\n\nThe plan:\n${work.plan}${note}` } } });
  };

  let next: Continuation = { next: context.inFlight.length > 0 ? { wait: context.inFlight } : { listen: "message" } };
  for (const input of context.inputs) {
    if (input.kind === "result" && input.failure) return { next: { finish: { failed: input.failure.message } } };
    if (input.kind === "message" && input.from === "resident") {
      work.report = input.text;
      const review = "Say whether the report meets the goal. If it does, answer the person; if not, say what is missing.";
      next = think("review", review, `Goal:\n${work.goal}\n\nReport:\n${work.report}`, VERDICT);
    } else if (work.goal === "" && (input.kind === "message" || input.kind === "events")) {
      work.goal = input.kind === "message" ? input.text : JSON.stringify(input.events);
      next = think("plan", "Write a short numbered plan for this goal, and nothing else.", work.goal);
    } else if (input.kind === "message") {
      work.goal += `\n${input.text}`;
      next = { ...next, state: [{ scope: "run", key: "work", value: work }] };
    } else if (input.kind === "result" && input.key === "plan") {
      work.plan = input.reply?.text ?? "";
      next = delegate("");
    } else if (input.kind === "result" && input.key === "review") {
      const { met, say } = JSON.parse(input.reply?.text ?? "") as { met: boolean; say: string };
      if (met) return { outputs: [say], next: { finish: "done" } };
      if (work.round >= MAX_ROUNDS) return { next: { finish: { failed: `Not met after ${MAX_ROUNDS} rounds: ${say}` } } };
      next = delegate(`\n\nThe last attempt fell short: ${say}`);
    }
  }
  return next;
}
