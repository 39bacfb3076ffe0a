import { useSyncExternalStore } from "react";

/** A second press within this time is taken for a slip of the finger. */
const SLIP_MS = 700;

const cooling = new Map<string, ReturnType<typeof setTimeout>>();
const listeners = new Set<() => void>();

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export function release(kind: string): void {
  clearTimeout(cooling.get(kind));
  if (cooling.delete(kind)) for (const listener of listeners) listener();
}

/**
 * Whether a press counts. All buttons of one kind share a pause, because the next card's button may slide under the
 * finger that has just answered the last.
 */
export function press(kind: string): boolean {
  if (cooling.has(kind)) return false;
  cooling.set(
    kind,
    setTimeout(() => release(kind), SLIP_MS),
  );
  for (const listener of listeners) listener();
  return true;
}

export function useCooling(kind: string): boolean {
  return useSyncExternalStore(
    subscribe,
    () => cooling.has(kind),
    () => false,
  );
}

// The second half of a double click would land on whatever a dialog has uncovered.
globalThis.addEventListener?.(
  "click",
  (event) => {
    if (event.detail < 2 || cooling.size === 0) return;
    event.preventDefault();
    event.stopPropagation();
  },
  { capture: true },
);
