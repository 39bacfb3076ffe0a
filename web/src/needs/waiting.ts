import { useReading } from "../wire/readings";

/** How many things wait for the owner. An unknown effect, held instructions and a server's question each have a notice. */
export function useWaiting(): number {
  const { approvals = [], questions = [], notices = [], holds = [], held } = useReading("status").data ?? {};
  return approvals.length + questions.length + notices.length + holds.length + (held ? 1 : 0);
}
