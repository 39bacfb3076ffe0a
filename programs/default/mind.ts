// What the default program keeps between its steps.
import type { Block, Context, Continuation, Host, Request, StateScope } from "abide";

/** Saved for the run. */
export interface Progress {
  /** Someone waits for an answer. */
  owed: boolean;
  /** A person has written since the last request was made. */
  late: boolean;
  /** The entry of the first message that the model has not replied to. */
  unread: number | null;
  /** The operation that has read the workspace's AGENTS.md. */
  notesAt: string | null;
  /** The workspace's path and files. Null if the run may not read it. */
  listing: string | null;
  /** What memory is to be searched for, before the first turn. */
  topic: string | null;
  /** The message whose files are still to be read, and those that were, for the next note. */
  names: string | null;
  files: string[];
  /** A source woke it in a long chat, so it has a view and a prompt of its own until a person writes. */
  apart: "no" | "yes" | "joined";
  compact: "no" | "asked" | "too long";
  /** The conversation was compacted, and no call has succeeded since. */
  compacted: boolean;
  /** Turns and summaries that were refused as too long since a turn last succeeded. */
  refused: { turns: number; summaries: number };
  /** The summary as it was, while a shorter one is tried. */
  whole: string | null;
  /** Where the summary in flight ends. */
  cut: number;
  /** Replies in a row that gave nothing to use. */
  wasted: number;
  /** What the model is to be told before its next turn. */
  advice: string | null;
  /** The tools of which the next reply must call one. */
  mustCall: string[];
  /** Why a reply to the owner's last message might come too early, if it came now. */
  doubt: "page" | "command" | "file" | "keep" | "claim" | "error" | "raised" | null;
  /** The digest of the last reply's calls and of their results so far, and those of the rounds before it. */
  round: number | null;
  rounds: number[];
  /** Rounds in a row that were like an earlier one. */
  repeats: number;
}

/** Saved for the conversation: the part of it that goes to the model. */
export interface View {
  summary: string | null;
  from: number;
  /** The entries before this go without their tools' long results. */
  brief: number;
  /** The tokens that the model last reported, for the entries before `through`. */
  measured: { tokens: number; through: number } | null;
  /** Where the last request ended, and when it was made. */
  sent: { entries: number; at: number };
  /** How many withdrawals of a right it has been cleared of. */
  withdrawals: number;
}

/** Saved for the conversation: all that the model is sent besides its entries. */
export interface Prompt {
  /** What it was made for. Where that differs, it is made anew. */
  basis: string | null;
  instructions: string;
  appended: string[];
  tools: string[];
  /** A digest of each line that the model has been told, by its section and key. */
  told: { [title: string]: { [key: string]: number } };
  /** Each keeps its place, before that entry. */
  inserts: { entry: number; block: Block }[];
  /** A digest of each hit that its searches have given. A corrected memory has another. */
  recalled: number[];
}

export interface Mind {
  context: Context;
  host: Host;
  progress: Progress;
  /** Each value that this step has read, and whether it may have changed it. */
  saved: { scope: StateScope; key: string; value: object; changed: boolean }[];
  outputs: string[];
  remarks: string[];
}

export const HOST = "[From the host]";

/** A value that is to be `changed` is saved when the step ends. */
export function load<T extends object>({ host, saved }: Pick<Mind, "host" | "saved">, scope: StateScope, key: string, fresh: T, changed = true): T {
  let known = saved.find((it) => it.key === key && it.scope === scope);
  if (!known) saved.push((known = { scope, key, value: Object.assign(fresh, host.state<T>(scope, key)), changed }));
  known.changed ||= changed;
  return known.value as T;
}

export function viewOf(mind: Mind): View {
  return load<View>(mind, mind.progress.apart === "no" ? "conversation" : "run", "view", { summary: null, from: 0, brief: 0, measured: null, sent: { entries: 0, at: 0 }, withdrawals: 0 });
}

export function promptOf(mind: Mind): Prompt {
  return loadPrompt(mind, true);
}

/** Most steps only read it, and it is long. */
export function promptSoFar(mind: Mind): Readonly<Prompt> {
  return loadPrompt(mind, false);
}

function loadPrompt(mind: Mind, changed: boolean): Prompt {
  return load<Prompt>(mind, mind.progress.apart === "no" ? "conversation" : "run", "prompt", { basis: null, instructions: "", appended: [], tools: [], told: {}, inserts: [], recalled: [] }, changed);
}

/** The text of AGENTS.md. It is saved apart, since few steps need it. */
export function notesOf(mind: Mind): { text: string } {
  return load(mind, "run", "notes", { text: "" });
}

/** FNV-1a. */
export function digest(text: string): number {
  let hash = 0x811c9dc5;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  return hash >>> 0;
}

/** It parts no surrogate pair. */
export function start(text: string, length: number): string {
  return text.slice(0, length).replace(/[\ud800-\udbff]$/, "");
}

export function ask(requests: Request[]): Continuation {
  return { requests, next: { wait: requests.map((request) => request.key) } };
}

export function fail(reason: string): Continuation {
  return { next: { finish: { failed: reason } } };
}
