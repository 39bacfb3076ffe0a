export type Language = "en" | "zh";

const KEY = "abide.language";
const preferred = globalThis.localStorage?.getItem(KEY) ?? globalThis.navigator?.language ?? "en";

export const language: Language = preferred.startsWith("zh") ? "zh" : "en";

/** Tables are resolved when their modules load, so a change of language loads the page again. */
export function chooseLanguage(chosen: Language): void {
  localStorage.setItem(KEY, chosen);
  location.reload();
}

type Template = (...values: never[]) => string;
type Entry = readonly [en: string, zh: string] | readonly [en: Template, zh: Template];

/** A table of messages, each in English and in Chinese, as the table of the reader's language. */
export function messages<Table extends Record<string, Entry>>(
  table: Table,
): { [Key in keyof Table]: Table[Key][0] & Table[Key][1] } {
  const column = language === "zh" ? 1 : 0;
  return Object.fromEntries(Object.entries(table).map(([key, entry]) => [key, entry[column]])) as never;
}

export function keysOf<Table extends object>(table: Table): (keyof Table)[] {
  return Object.keys(table) as (keyof Table)[];
}
