import type { Call } from "../wire/schema";

/** A tool that was reached through `call` goes under its own name, which starts the subject. */
export function reached(call: Call): Call {
  if (call.tool !== "call" || !call.subject) return call;
  const [tool, ...rest] = call.subject.split(" ");
  return { ...call, tool: tool!, subject: rest.join(" ") || null };
}
