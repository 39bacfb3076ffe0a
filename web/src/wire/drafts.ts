import { useSyncExternalStore } from "react";
import { host } from "./host";
import { withDraft } from "./rounds";
import type { Draft, OperationId, RunId } from "./schema";

// Drafts are kept apart from turns, so that a new word draws only the operation that it belongs to.
const drafts = new Map<OperationId, Draft>();

host.onPush((push) => {
  if ("draft" in push) {
    drafts.set(push.draft.operation, withDraft(drafts.get(push.draft.operation), push.draft));
  } else if ("rounds" in push) {
    for (const turn of push.rounds.turns) {
      if (turn.operation && turn.returned != null) drafts.delete(turn.operation);
      for (const call of turn.calls) if (call.outcome !== "waiting") drafts.delete(call.operation);
    }
  }
});

export function forgetDrafts(run: RunId): void {
  for (const draft of drafts.values()) if (draft.run === run) drafts.delete(draft.operation);
}

const subscribe = (listener: () => void): (() => void) => host.onPush(listener);

export function useDraft(operation: OperationId | null | undefined): Draft | undefined {
  return useSyncExternalStore(subscribe, () => (operation ? drafts.get(operation) : undefined));
}
