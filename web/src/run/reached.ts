import type { Call } from "../wire/schema";

/** A tool that was reached through `call_tool` goes under its own name, which starts the subject. */
export function reached(call: Call): Call {
  if (!["call", "call_tool"].includes(call.tool) || !call.subject) return call;
  const [tool, ...rest] = call.subject.split(" ");
  return { ...call, tool: tool!, subject: rest.join(" ") || null };
}
