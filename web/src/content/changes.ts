import { diffLines } from "diff";
import { messages } from "../i18n/messages";

const t = messages({
  append: ["Added at the end of the file", "追加到文件末尾"],
  all: ["At every place where it occurs", "替换所有出现之处"],
  edit: (n: number, of: number) => [`Change ${n} of ${of}`, `第 ${n} 处修改，共 ${of} 处`],
});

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

interface Edit {
  old: string;
  new: string;
}

function isEdit(value: unknown): value is Edit {
  const edit = value as Partial<Edit> | null;
  return typeof edit?.old === "string" && typeof edit.new === "string";
}

/** The lines that a `write` or an `edit` asks for, if these are the arguments of one. */
export function changesIn(json: string): ChangedLine[] | undefined {
  const { content, append, old, new: next, all, edits: listed } = parseObject(json) ?? {};
  if (typeof content === "string") return [...signed("@", append ? t.append : ""), ...signed("+", content)];
  const others = listed ?? [];
  if (!Array.isArray(others) || !others.every(isEdit)) return undefined;
  // As for the host, `old` and `new` come first, unless they are blank or repeat one of the list.
  const spare = others.some((edit) => (!old && !next) || (edit.old === old && edit.new === next));
  const edits = spare ? others : [{ old, new: next }, ...others];
  if (!edits.every(isEdit)) return undefined;
  return [
    ...signed("@", all ? t.all : ""),
    ...edits.flatMap((edit, index) => [
      ...signed("@", edits.length > 1 ? t.edit(index + 1, edits.length) : ""),
      ...editLines(edit),
    ]),
  ];
}

function editLines({ old, new: next }: Edit): ChangedLine[] {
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
