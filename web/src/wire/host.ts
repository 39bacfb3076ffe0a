import { Connection } from "./connection";
import type { Answer, Command, Failure, Query, Remedy } from "./schema";

declare const SCHEMA_HASH: string;

export const host = new Connection(
  {
    open(on) {
      const socket = new WebSocket(`${location.origin.replace(/^http/, "ws")}/api/ws`);
      socket.addEventListener("open", on.opened);
      socket.addEventListener("message", (event: MessageEvent<string>) => on.received(event.data));
      socket.addEventListener("close", on.closed);
      return (text) => socket.send(text);
    },
    signedOut: () =>
      fetch("/api/session").then(
        ({ status }) => status === 401,
        () => false,
      ),
  },
  SCHEMA_HASH,
);

type NameOf<Q> = Q extends string ? Q : keyof Q;
type Variant<A, Name> = A extends object ? (Name extends keyof A ? A[Name] : never) : never;

type AnswerName<Name> = Name extends "environments_of" ? "environments" : Name;

/** An answer has the name of its query, with one exception. */
export type AnswerTo<Q extends Query> = Variant<Answer, AnswerName<NameOf<Q>>>;

/** A failure of the host's. Its `cause` is the failure's code. */
export class HostError extends Error {
  readonly remedy: Remedy | undefined;

  constructor({ message, code, remedy }: Pick<Failure, "message" | "code" | "remedy">) {
    super(message, { cause: code });
    this.remedy = remedy ?? undefined;
  }
}

/** Turns the answers that report a failure into exceptions. */
export function accepted(answer: Answer): Answer {
  if (answer === "done") return answer;
  if ("error" in answer) throw new HostError(answer.error);
  if ("unavailable" in answer) {
    const { reason, remedy } = answer.unavailable;
    throw new HostError({ message: reason, code: "E_STORAGE", remedy });
  }
  return answer;
}

export async function ask<Q extends Query>(query: Q): Promise<AnswerTo<Q>> {
  return Object.values(accepted(await host.query(query)))[0] as AnswerTo<Q>;
}

/** An answer says where its next page begins as `before` or, if it reads forwards, as `next`. */
export function cursorOf(page: unknown): number | null | undefined {
  const { before, next } = page as { before?: number | null; next?: number | null };
  return before ?? next;
}

/** Every page of an answer. */
export async function askAll<Q extends Query>(
  query: (cursor: number | null) => Q,
  next: (page: AnswerTo<Q>) => number | null | undefined = cursorOf,
): Promise<AnswerTo<Q>[]> {
  const pages = [await ask(query(null))];
  for (let at; (at = next(pages.at(-1)!)) != null;) pages.push(await ask(query(at)));
  return pages;
}

export async function tell(command: Command): Promise<Answer> {
  return accepted(await host.command(command));
}

/** The content of an answer, if it has this name. */
export function variant<Name extends NameOf<Answer>>(
  answer: Answer | undefined,
  name: Name,
): Variant<Answer, Name> | undefined {
  return (answer as Record<string, Variant<Answer, Name>> | undefined)?.[name];
}
