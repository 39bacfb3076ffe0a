import { useState } from "react";
import type { ConversationId, Locator } from "../wire/schema";
import type { Attached } from "./images";

export interface Unsent {
  text: string;
  images: Attached[];
  /** The recordings that the text is a transcript of. */
  sources: Locator[];
}

export const BLANK: Unsent = { text: "", images: [], sources: [] };

/** By conversation, so that looking at another page loses nothing. */
const kept = new Map<ConversationId | undefined, Unsent>();

type Change = (edit: (now: Unsent) => Partial<Unsent>) => void;

/** Key the caller by `conversation`. */
export function useUnsent(conversation: ConversationId | undefined): [Unsent, Change] {
  const [unsent, setUnsent] = useState(kept.get(conversation) ?? BLANK);
  const change: Change = (edit) => {
    const now = kept.get(conversation) ?? BLANK;
    const next = { ...now, ...edit(now) };
    kept.set(conversation, next);
    setUnsent(next);
  };
  return [unsent, change];
}
