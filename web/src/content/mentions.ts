import type { Locator } from "../wire/schema";

type Kind = "image" | "audio" | "transcript of";

const MENTION = /^\[(image|audio|transcript of) (cas:[0-9a-z]+)\]$/;

/** The stored content that whole lines of a text name. */
export function mentioned(text: string, kind: Kind): Locator[] {
  const found = text.split(/\r?\n/).map((line) => MENTION.exec(line));
  return [...new Set(found.flatMap((match) => (match?.[1] === kind ? match[2]! : [])))];
}

export function without(text: string, ...kinds: Kind[]): string {
  return text
    .split(/\r?\n/)
    .filter((line) => !kinds.includes(MENTION.exec(line)?.[1] as Kind))
    .join("\n")
    .trimEnd();
}

/** A person's message: what they typed, and the rest, which holds what came with it. */
export function parted(text: string): [typed: string, rest: string] {
  const at = text.search(/^\[(The attached |(image|transcript of) cas:[0-9a-z]+\]$)/m);
  return at < 0 ? [text, ""] : [text.slice(0, at).trimEnd(), text.slice(at)];
}

export function attachedIn(text: string): string[] {
  return [
    ...new Set(
      [...text.matchAll(/^\[The attached file is in the workspace: (.*)\]$/gm)].map((match) => match[1]!),
    ),
  ];
}

export function assetUrl(locator: Locator): string {
  return `/asset/${encodeURIComponent(locator)}`;
}
