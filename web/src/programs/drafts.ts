import { useState } from "react";
import { parseObject } from "../content/changes";
import type { ProgramSource } from "../wire/schema";

export interface Draft {
  /** Blank for the name that the host gives it. */
  name: string;
  source: ProgramSource;
}

const keyOf = (agent: string, origin = ""): string => `abide.draft.${agent}.${origin}`;

/** What this tab last had in the editor for an agent. */
export function lastOrigin(agent: string): string | null {
  return sessionStorage.getItem(keyOf(agent));
}

/** The edits to what came from `origin`, which outlive a reload of this tab. Key the caller by both names. */
export function useDraft(agent: string, origin: string): [Draft | undefined, (next?: Draft) => void] {
  const key = keyOf(agent, origin);
  const [draft, setDraft] = useState(
    () => parseObject(sessionStorage.getItem(key) ?? "") as Draft | undefined,
  );
  const change = (next?: Draft): void => {
    setDraft(next);
    sessionStorage.removeItem(key);
    try {
      sessionStorage.setItem(keyOf(agent), origin);
      if (next) sessionStorage.setItem(key, JSON.stringify(next));
    } catch {
      // The storage is full. The edit still stands until the editor is left.
    }
  };
  return [draft, change];
}
