// Answers for a program that cannot run, and says so. It leaves that program's state alone.
import type { Context, Continuation, Host, StateScope } from "abide";
import think from "abide/default";

const OWN = "stand-in ";

export default function step(context: Context, host: Host): Continuation {
  const state = <T>(scope: StateScope, key: string): T | null => host.state<T>(scope, OWN + key);
  // A run that is taken over in its middle still owes its answer.
  const owed = state("run", "progress") === null && context.inputs.every((input) => input.kind === "result");
  const inputs: Context["inputs"] = owed ? [{ kind: "message", text: "", from: "host", entry: Math.max(context.conversation.length - 1, 0) }] : context.inputs;
  const { outputs = [], next, state: changes = [], ...rest } = think({ ...context, inputs }, { ...host, state });

  const notice = `[The program of ${context.agent.name} cannot run. The repair program is answering in its place, and may not behave the same.]`;
  const failed = "finish" in next && next.finish !== "done" && "failed" in next.finish ? next.finish.failed : null;
  return {
    ...rest,
    state: changes.map((change) => ({ ...change, key: OWN + change.key })),
    outputs: outputs.map((text) => `${notice}\n\n${text}`),
    next: failed === null ? next : { finish: { failed: `${notice} ${failed}` } },
  };
}
