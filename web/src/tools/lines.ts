import { join, split } from "shlex";

/** How a value is typed in a text box. */
export interface Lined<Value> {
  write(value: Value): string;
  /** Gives nothing if the text is not of this form. */
  read(text: string): Value | undefined;
}

function linesOf(text: string): string[] {
  return text
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);
}

export const list: Lined<string[]> = { write: (items) => items.join("\n"), read: linesOf };

const ASSIGNMENT = /^[A-Za-z_]\w*=/;

/** A program and its arguments, split as a shell splits them. */
export const commandLine: Lined<string[]> = {
  write: join,
  read(text) {
    try {
      const found = split(text.trim().replaceAll("\r\n", "\n"));
      return found.every((word) => ASSIGNMENT.test(word)) ? undefined : found;
    } catch {
      return undefined;
    }
  },
};

/** As in a shell, each `NAME=VALUE` before the program is a variable. */
export function withVariables(
  words: string[],
  env: Record<string, string>,
): { command: string[]; env: Record<string, string> } {
  const program = words.findIndex((word) => !ASSIGNMENT.test(word));
  const set = words.slice(0, program).map((word) => word.split(/=(.*)/s, 2));
  return { command: words.slice(program), env: { ...env, ...Object.fromEntries(set) } };
}

export function pairs(between: "=" | ": "): Lined<Record<string, string>> {
  return {
    write: (all) => list.write(Object.entries(all).map((pair) => pair.join(between))),
    read(text) {
      const found = linesOf(text).map((line) => [line, line.indexOf(between.trim())] as const);
      if (found.some(([, at]) => at < 1)) return undefined;
      return Object.fromEntries(
        found.map(([line, at]) => [line.slice(0, at).trim(), line.slice(at + 1).trim()]),
      );
    },
  };
}

/** What was not edited stays exactly as it was: an imported value may be empty, or hold a line break. */
export function edited<Value>(form: Lined<Value>, text: string, held: Value): Value {
  return text.replaceAll("\r\n", "\n") === form.write(held) ? held : form.read(text)!;
}
