import { del, get, set } from "idb-keyval";
import { useEffect, useState } from "react";
import type { ConversationId, Locator } from "../wire/schema";

export interface Attached {
  file: File;
  /** A `data:` URL, if a model can be shown it. */
  image?: string;
}

export interface Unsent {
  text: string;
  files: Attached[];
  /** The recordings that the text is a transcript of. */
  sources: Locator[];
}

export const BLANK: Unsent = { text: "", files: [], sources: [] };

type Change = (edit: (now: Unsent) => Partial<Unsent>) => void;

const kept = new Map<string, Unsent>();
const keyOf = (conversation?: ConversationId): string => `abide.draft.${conversation ?? "new"}`;
const read = (key: string): Unsent =>
  kept.get(key) ?? { ...BLANK, ...(JSON.parse(localStorage.getItem(key) ?? "{}") as Partial<Unsent>) };

/** Text is stored at once, so that a reload loses no letter. A browser with no room keeps the draft only in the tab. */
async function store(key: string, { text, sources, files }: Unsent, withFiles: boolean): Promise<void> {
  if (text || sources.length) localStorage.setItem(key, JSON.stringify({ text, sources }));
  else localStorage.removeItem(key);
  if (withFiles) await (files.length ? set(key, files) : del(key));
}

function write(key: string, next: Unsent, withFiles: boolean): void {
  kept.set(key, next);
  store(key, next, withFiles).catch(() => {});
}

export function dropUnsent(conversation: ConversationId): void {
  write(keyOf(conversation), BLANK, true);
}

/** A message that is being written, which outlasts a reload. Key the caller by `conversation`. */
export function useUnsent(conversation: ConversationId | undefined): [Unsent, Change] {
  const key = keyOf(conversation);
  const [unsent, setUnsent] = useState(() => read(key));
  useEffect(() => {
    if (kept.has(key)) return;
    kept.set(key, read(key));
    get<Attached[]>(key).then(
      (files = []) => {
        kept.set(key, { ...read(key), files: [...files, ...read(key).files] });
        setUnsent(read(key));
      },
      () => {},
    );
  }, [key]);
  const change: Change = (edit) => {
    const changes = edit(read(key));
    write(key, { ...read(key), ...changes }, "files" in changes);
    setUnsent(read(key));
  };
  return [unsent, change];
}
