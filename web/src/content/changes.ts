import { diffLines } from "diff";

export interface ChangedLine {
  sign: "+" | "-" | " " | "@";
  text: string;
}

export function parseObject(json: string): Record<string, unknown> | undefined {
  try {
    const value: unknown = JSON.parse(json);
    return typeof value === "object" && value !== null ? (value as Record<string, unknown>) : undefined;
  } catch {
    return undefined;
  }
}

const MAX_EDIT_LINES = 1000;

function signed(sign: ChangedLine["sign"], text: string): ChangedLine[] {
  return text
    ? text
        .replace(/\n$/, "")
        .split("\n")
        .map((line) => ({ sign, text: line }))
    : [];
}

/** The lines that a `write` or an `edit` asks for, if these are the arguments of one. */
export function changesIn(json: string): ChangedLine[] | undefined {
  const { content, old, new: next } = parseObject(json) ?? {};
  if (typeof content === "string") return signed("+", content);
  if (typeof old !== "string" || typeof next !== "string") return undefined;
  const parts = diffLines(old, next, {
    maxEditLength: MAX_EDIT_LINES,
    ignoreNewlineAtEof: old.endsWith("\n") === next.endsWith("\n"),
  });
  if (!parts) return [...signed("-", old), ...signed("+", next)];
  return parts.flatMap((part) => signed(part.added ? "+" : part.removed ? "-" : " ", part.value));
}

/** The lines of one file's unified diff, which may have been cut off. `@` marks those that are not the file's. */
export function patchLines(patch: string): ChangedLine[] {
  const start = patch.search(/^@@ /m);
  return signed("@", start < 0 ? "" : patch.slice(start)).map((line) => {
    const sign = line.text[0];
    return sign === "+" || sign === "-" || sign === " " ? { sign, text: line.text.slice(1) } : line;
  });
}
