import type { ReactNode } from "react";
import { shortId } from "../i18n/format";
import { words } from "../i18n/vocabulary";
import { useGuests } from "../memory/audiences";
import { toRun } from "../runs/RunLink";
import { useMembers } from "../team/minds";
import type { Scope } from "../wire/schema";

export function ScopeName({ scope }: { scope: Scope }): ReactNode {
  const members = useMembers();
  if (scope === "home") return words.home;
  if ("attempt" in scope)
    return <code>{`${shortId(scope.attempt.operation)}#${scope.attempt.attempt}`}</code>;
  const id: string = Object.values(scope)[0]!;
  if ("run" in scope) return toRun(id, shortId(id));
  if ("person" in scope) return <GuestName id={id} />;
  return (
    members.find((member) => member.key === id || member.id === id)?.address ?? <code>{shortId(id)}</code>
  );
}

function GuestName({ id }: { id: string }): ReactNode {
  return useGuests().find((guest) => guest.id === id)?.name ?? shortId(id);
}

/** The home, each agent and each mind, as the choices of a picker. `scopeOf` reads the chosen one. */
export function useScopes(): [string, string][] {
  const members = useMembers().map(({ key, lead, address }): [string, string] => [
    key,
    `${lead ? words.agent : words.mind}: ${address}`,
  ]);
  return [["home", words.home], ...members];
}

export function scopeOf(id: string): Scope {
  const kind = /^(agent|mind|person|run|episode|task)_/.exec(id)?.[1];
  if (kind === "task") return { task: id.slice("task_".length) };
  return kind ? ({ [kind]: id } as Scope) : "home";
}

export function sameScope(a: Scope | null | undefined, b: Scope): boolean {
  return JSON.stringify(a) === JSON.stringify(b);
}
