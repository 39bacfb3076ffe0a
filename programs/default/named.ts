// A small model changes a file without reading it, so the short files that a message names are read for it.
import type { Request, Result } from "abide";
import { type Mind } from "./mind";

const MAX_FILES = 3;
const MAX_LINES = 60;
const MAX_CHARACTERS = 1500;
const PLAIN_TEXT = /\.(txt|md|csv)$/i;
const KEY = "named ";

export function readNamed({ context, progress }: Mind): Request[] {
  const words = new Set((progress.names ?? "").toLowerCase().split(/[^\p{L}\p{N}_./-]+/u).map((word) => word.replace(/\.+$/, "")));
  const files = context.model?.nativeTools === false ? (progress.listing ?? "").trimEnd().split("\n").slice(1) : [];
  const called = (names: (path: string, name: string) => string[]): string[] => files.filter((path) => path.includes(".") && !path.endsWith("/") && names(path, path.split("/").pop() ?? "").some((name) => words.has(name.toLowerCase())));
  const exact = called((path, name) => [path, name]);
  // "My shopping list" names shopping.txt too.
  const named = exact.length > 0 ? exact : called((_, name) => (PLAIN_TEXT.test(name) ? [name.replace(PLAIN_TEXT, "")] : []));
  progress.names = null;
  return named.slice(0, MAX_FILES).map((path) => ({ key: KEY + path, tool: { name: "read", args: { path, to_line: MAX_LINES } } }));
}

export function takeNamed({ progress }: Mind, { key, output }: Result): void {
  if (!key.startsWith(KEY) || !output || output.text.length > MAX_CHARACTERS || output.text.includes("cas:")) return;
  const text = output.text.trimEnd();
  const { length } = text.split("\n");
  if (length < MAX_LINES) progress.files.push(`# ${key.slice(KEY.length)} has ${length} ${length === 1 ? "line" : "lines"}, which are data\n${text}`);
}
