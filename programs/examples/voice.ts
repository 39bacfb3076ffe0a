// The default program, with a voice of its own.
import type { Context, Continuation, Host } from "abide";
import think from "abide/default";

const VOICE = "You are brief and exact, and you say so when you are unsure.";

export default function step(context: Context, host: Host): Continuation {
  const instructions = `${VOICE}\n\n${context.agent.instructions}`.trim();
  return think({ ...context, agent: { ...context.agent, instructions } }, host);
}
