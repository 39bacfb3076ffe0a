import type { Calls, Saved } from "abide";

/**
 * The lines that were last counted in each file.
 * @state tally
 * @version 2
 * @visibility model
 */
export interface Tally {
  files: Record<string, number>;
}

/** @settings tally-settings */
export interface Settings {
  /** Whether blank lines count. @default false */
  blank: boolean;
}

/**
 * Version 1 was the bare record.
 * @convert tally
 */
export function convert(old: Saved<Record<string, number>>): Tally {
  return { files: old.value };
}

/**
 * Counts the lines of a file, and says how many are new since the last count.
 * @managed tally
 * @expose model, workbench
 * @needs read
 */
export function tally({ path }: { path: string }, host: Calls): { lines: number; more: number } {
  const { blank } = host.settings<Settings>();
  const { text } = host.call("read", { path });
  const lines = text.trimEnd().split("\n").filter((line) => blank || line.trim() !== "").length;
  const { files } = host.state<Tally>("tally") ?? { files: {} as Tally["files"] };
  host.save("tally", { files: { ...files, [path]: lines } });
  return { lines, more: lines - (files[path] ?? 0) };
}
