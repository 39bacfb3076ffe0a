export type Language = "en" | "zh";

const KEY = "abide.language";
const preferred = globalThis.localStorage?.getItem(KEY) ?? globalThis.navigator?.language ?? "en";

export const language: Language = preferred.startsWith("zh") ? "zh" : "en";

/** Tables are resolved when their modules load, so a change of language loads the page again. */
export function chooseLanguage(chosen: Language): void {
  localStorage.setItem(KEY, chosen);
  location.reload();
}

type Pair = readonly [en: string, zh: string];
type Entry = Pair | ((...values: never[]) => Pair);
type Message<It> = It extends (...values: infer Values) => Pair ? (...values: Values) => string : string;

/** A table of messages, each in English and in Chinese, as the table of the reader's language. */
export function messages<Table extends Record<string, Entry>>(
  table: Table,
): { [Key in keyof Table]: Message<Table[Key]> } {
  const column = language === "zh" ? 1 : 0;
  const chosen = (entry: Entry): unknown =>
    typeof entry === "function" ? (...values: never[]) => entry(...values)[column] : entry[column];
  return Object.fromEntries(Object.entries(table).map(([key, entry]) => [key, chosen(entry)])) as never;
}

export function keysOf<Table extends object>(table: Table): (keyof Table)[] {
  return Object.keys(table) as (keyof Table)[];
}
