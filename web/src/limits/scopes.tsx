import type { ReactNode } from "react";
import { Link } from "wouter";
import { shortId } from "../i18n/format";
import { words } from "../i18n/vocabulary";
import { useGuests } from "../memory/audiences";
import { useMembers } from "../team/minds";
import type { Scope } from "../wire/schema";

export function ScopeName({ scope }: { scope: Scope }): ReactNode {
  const members = useMembers();
  if (scope === "home") return words.home;
  if ("agent" in scope)
    return members.find(({ key }) => key === scope.agent)?.address ?? shortId(scope.agent);
  if ("mind" in scope) return members.find(({ id }) => id === scope.mind)?.address ?? shortId(scope.mind);
  if ("person" in scope) return <GuestName id={scope.person} />;
  if ("run" in scope)
    return (
      <Link className="mono" href={`/runs/${scope.run}`}>
        {shortId(scope.run)}
      </Link>
    );
  return (
    <code>
      {"attempt" in scope
        ? `${shortId(scope.attempt.operation)}#${scope.attempt.attempt}`
        : shortId(Object.values(scope)[0]!)}
    </code>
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
  if (id.startsWith("run_")) return { run: id };
  if (id.startsWith("episode_")) return { episode: id };
  if (id.startsWith("task_")) return { task: id.slice("task_".length) };
  if (id.startsWith("person_")) return { person: id };
  if (id.startsWith("mind_")) return { mind: id };
  return id.startsWith("agent_") ? { agent: id } : "home";
}

export function sameScope(a: Scope | null | undefined, b: Scope): boolean {
  return JSON.stringify(a) === JSON.stringify(b);
}
