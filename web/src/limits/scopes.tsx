import type { ReactNode } from "react";
import { Link } from "wouter";
import { shortId } from "../i18n/format";
import { words } from "../i18n/vocabulary";
import { useReading } from "../wire/readings";
import type { Scope } from "../wire/schema";

export function ScopeName({ scope }: { scope: Scope }): ReactNode {
  const agents = useReading("agents").data?.agents;
  if (scope === "home") return words.home;
  if ("agent" in scope) return agents?.find(({ id }) => id === scope.agent)?.name ?? shortId(scope.agent);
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

/** The options of a select: the home and each agent. `scopeOf` reads the chosen one. */
export function ScopeOptions(): ReactNode {
  const agents = useReading("agents").data?.agents ?? [];
  return (
    <>
      <option value="home">{words.home}</option>
      {agents.map(({ id, name }) => (
        <option key={id} value={id}>
          {words.agent}: {name}
        </option>
      ))}
    </>
  );
}

export function scopeOf(id: string): Scope {
  if (id.startsWith("run_")) return { run: id };
  return id.startsWith("agent_") ? { agent: id } : "home";
}
