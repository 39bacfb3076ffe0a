/**
 * The program interface.
 *
 * A program's default export is called once for each step, in a fresh VM with no I/O. It sees what is
 * new, asks for operations, and says what to wait for. Only the state that it saves outlives the call.
 *
 * Structured comments before exports declare the rest:
 * - `@managed ID` makes a function `(input, host: Calls)` a tool. `@expose model, workbench, blueprint` says whom it
 *   is offered to, and `@needs TOOL, …` what it may call. With no needs it is pure.
 * - `@state KEY` before a type declares state, with `@scope agent|mind|conversation`, `@version N`,
 *   `@visibility private|owner|model` and `@edit program, owner`. `@settings KEY` declares what the owner may set.
 * - `@convert KEY` marks a function `(old: Saved)` that brings a value of another version to this one.
 * - A field may have `@default JSON`, `@integer`, `@minimum N` and `@maximum N`.
 *
 * A program imports its own files, and the default program's step from "abide/default".
 */
declare module "abide" {
  export type Step = (context: Context, host: Host) => Continuation | Promise<Continuation>;

  export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };

  export interface Context {
    /** The same for every attempt at this step. */
    step: string;
    attempt: number;
    /** Milliseconds since the Unix epoch. */
    now: number;
    deadline: number;
    /** The instructions are the agent's, and then this mind's own. */
    agent: { id: string; name: string; instructions: string };
    mind: string;
    /** This mind's address: the agent's name for its lead, and otherwise `AGENT/MIND`. */
    address: string;
    /** The other minds' addresses, without those of the helpers that are made for delegates. */
    others: string[];
    run: string;
    request: string | null;
    episode: string | null;
    /** The model calls that are left to a request that has not been accepted. */
    callsLeft: number | null;
    concerns: { id: string; text: string }[];
    /** What this run has asked with the tool `question`, and has had no answer to. */
    question: string | null;
    /** The address whose reply this run waits for. The reply, or word that none came, is a message. */
    awaiting: string | null;
    /** A handback is still to come, as a message. Until then the run cannot finish as done. */
    delegating: boolean;
    /** There are memories that this run may be given, besides its profile. */
    remembers: boolean;
    /** The names of those besides the owner who have spoken here. The run has only the rights that they all have. */
    guests: string[];
    /**
     * `length` counts entries, and `began` is the owner's date at the first. `withdrawals` grows when the right behind something
     * that it has read is withdrawn. The host then leaves those results out of prompts: drop what you have made of them.
     */
    conversation: { id: string; length: number; began: string; withdrawals: number };
    /** The revision of this program. */
    program: string;
    model: { name: string; contextTokens: number; maxOutput: number; nativeTools: boolean; compactTokens: number } | null;
    /** The tools that a model may use. Those that are not `always` are meant for `describe` and `call`. */
    tools: { name: string; always: boolean }[];
    /** The labels of the MCP servers. Their tools are in the catalogue as `LABEL_TOOL`, and not in `tools`. */
    servers: string[];
    /** The skills that this run has pinned. `describe` gives one's guide. Where there are many, descriptions are cut. */
    skills: { name: string; description: string }[];
    /** What has happened since the last step, in order. Later releases may add kinds. */
    inputs: Input[];
    /** The ids of this run's operations that have no result yet. */
    inFlight: string[];
    /** Long calls that the model was given a reference for. Each result comes as a message from the host. */
    background: string[];
  }

  /** What a source claims has happened. It is an observation, not an instruction. */
  export interface Event {
    source: string;
    epoch: number;
    sequence: number;
    type: string;
    occurred: number | null;
    received: number;
    payload: string;
    /** What its source was made for. */
    task: string;
  }

  /** Where a run is, and what it can use there. */
  export interface Situation {
    timeZone: string;
    /** Null for the terminal, the workbench and other clients. */
    chat: { service: string; group: boolean } | null;
    /** Only the owner reads its replies. */
    owner: boolean;
    /** It works for another run. */
    delegated: boolean;
    /** The facts for every prompt of this audience, oldest first. Null if the run may not be told them. */
    profile: { id: string; text: string }[] | null;
    /** What commands may do outside the workspace. */
    commands: { network: "allow" | "ask" | null; readable: string[]; writable: string[]; lacks: string | null };
    /** Those of the context's tools that are not set up, not allowed or of no use here. */
    unusable: string[];
    /** The names of the agent's own managed functions. */
    functions: string[];
  }

  export type Input =
    | { kind: "message"; text: string; from: "user" | "host" | "resident"; entry: number }
    | { kind: "events"; events: Event[]; entry: number }
    | { kind: "compact" }
    | ({ kind: "result" } & Result);

  /** It has exactly one of `reply`, `output` and `failure`. */
  export interface Result {
    operation: string;
    key: string;
    reply?: Reply;
    output?: Output;
    failure?: Failure;
    /** For a request with `reliesOn`: those readings that give something else now, each with what it gives. */
    changed?: { operation: string; output?: Output; failure?: Failure }[];
  }

  export interface Reply {
    text: string;
    stop: "complete" | "truncated" | "refused";
    used: { input: number; output: number; cached: number | null; cache_write: number | null } | null;
    proposals: Proposal[];
    /** Its place in the conversation, if it has one. */
    entry: number | null;
  }

  export interface Proposal {
    name: string;
    args: { [name: string]: Json };
    /** It was cut off or is not JSON, and the host will refuse it. */
    malformed: boolean;
    /** Null when no tool has that name. */
    effect: "read" | "egress" | "spawn" | "govern" | "spend" | { write: { domain: string } } | { connector: { label: string } } | null;
  }

  export interface Failure {
    status: "refused" | "failed" | "cancelled" | "unknown";
    code: string;
    origin: "host" | "program" | "model" | "tool";
    retry: boolean;
    message: string;
  }

  /** Only the lead mind, in a run that no other has started, may change `agent` state. */
  export type StateScope = "run" | "conversation" | "mind" | "agent";

  /** A call that the host refuses throws an error with a `code`. */
  export interface Host {
    state<T>(scope: StateScope, key: string): T | null;
    /** The program's declared settings, as they were when the step began. */
    settings<T>(): T;
    /** An estimate of the tokens in the entries from `from` up to `to`, or in a `brief` block of them. */
    tokens(from: number, to: number, brief?: boolean): number;
    situation(): Situation;
    /** Admits an operation now, and returns its id. A retry of this step gets the same one. */
    start(request: Request): string;
    /** Waits up to two seconds for a result. After that it is null, and comes as an input. */
    result(operation: string): Result | null;
  }

  /** A managed function's host. What it refuses, and a call that fails, throws an error with a `code`. */
  export interface Calls {
    /**
     * Calls a tool that `@needs` names, and waits. A function gives what it returns, and any other tool an `Output`.
     * The tool `model` takes `{ prompt, instructions?, output? }`. After a crash the function runs again, and is
     * given the same results for the same calls.
     */
    call<T = Output>(name: string, args: { [name: string]: Json }): T;
    /** State that this program declares. */
    state<T>(key: string): T | null;
    /** It is saved when the function returns, and not if it throws. */
    save(key: string, value: unknown): void;
    settings<T>(): T;
  }

  export interface Output {
    text: string;
    exitCode: number | null;
    /** Of the file that was read or written. `write` and `edit` take it as `if_revision`, and fail with `E_CONFLICT` if it has another. */
    revision?: string | null;
  }

  /** What a converter is given. The version is 0 for a value that was saved with no declaration. */
  export interface Saved<T = Json> {
    value: T;
    version: number;
  }

  /** It commits whole or not at all. */
  export interface Continuation {
    /** A value of null removes the key. */
    state?: { scope: StateScope; key: string; value: unknown }[];
    requests?: Request[];
    /** Texts for the person. */
    outputs?: string[];
    /** What the person should know about the work, such as what was left out. It is shown as the host's, and is no reply. */
    remarks?: string[];
    /**
     * What the agent now believes. Each is kept as a memory outside the profile, or corrects the one that it `replaces`. Its
     * `evidence` is ids of memories, of materials, and of this conversation's operations. It needs the right `remember`, unasked.
     */
    assertions?: { text: string; evidence?: string[]; until?: number; replaces?: string }[];
    /** Why the step decided as it did. The owner sees it among the run's turns. */
    note?: string;
    next: Next;
  }

  /** A message ends any wait. An operation is named by its request's key in this step, or by its id. `refused` declines a request that has not been accepted, and is the reply. */
  export type Next = { wait: string[] } | { listen: "message" } | { finish: "done" | { failed: string } | { refused: string } };

  /**
   * Nothing may act for a person's request until `accept` has taken it on as an episode. `reliesOn` names calls that only read.
   * The host makes them again when this one has ended, and its result says which have `changed`.
   */
  export type Request = { key: string; after?: string[]; accept?: boolean; reliesOn?: string[] } & (
    | { model: ModelCall }
    | { tool: { name: string; args: Json } }
    | { proposal: { entry: number; index: number } }
  );

  export interface ModelCall {
    instructions: string;
    /** Operations of this conversation. The output of each follows the instructions, and is not stored again. */
    appended?: string[];
    blocks: Block[];
    tools?: string[];
    /** Some of `tools`. A model with no native tools then replies with a call of one, where its server enforces a schema. */
    mustCall?: string[];
    /** Only a `reply`, the default, becomes an entry of the conversation. */
    purpose?: "reply" | "compaction" | "aside";
    /** A JSON Schema that the reply's text must meet. */
    output?: Json;
    maxOutput?: number;
    effort?: "low" | "medium" | "high";
    model?: string;
  }

  /** A message begins with a line that has its local time. An excerpt is the same entries as one plain text, cut to fit `bytes`. */
  export type Block =
    | { entries: { from: number; to: number } }
    /** The same entries, with a note in place of each long result of a tool. */
    | { brief: { from: number; to: number } }
    | { excerpt: { from: number; to: number; bytes: number } }
    | { text: string }
    /** The hits of a `recall` of this conversation, by its operation, less those corrected or erased since. */
    | { found: string };
}
