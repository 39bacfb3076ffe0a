import type { ReactNode } from "react";
import { Field } from "../design/forms";
import { shortId } from "../i18n/format";
import { messages } from "../i18n/messages";
import { words } from "../i18n/vocabulary";
import { AgentOptions } from "../team/minds";
import { useReading } from "../wire/readings";
import type { Audience, Person } from "../wire/schema";

const t = messages({
  label: ["Who may be told", "可以告诉谁"],
  owner: ["Only you", "仅你本人"],
  everyone: ["Everyone", "所有人"],
  person: [(name: string) => `Only ${name}`, (name: string) => `仅 ${name}`],
  group: [(address: string) => `Only the group ${address}`, (address: string) => `仅群组 ${address}`],
  same: ["As before", "保持不变"],
});

/** Everyone but the owner. */
export function useGuests(): Person[] {
  return useReading("people").data?.people.filter(({ id }) => id) ?? [];
}

export function AudienceName({ audience }: { audience: Audience }): ReactNode {
  const guest = useGuests().find(({ id }) => id === audience);
  if (audience === "owner" || audience === "everyone") return t[audience];
  if (audience.startsWith("group ")) return t.group(audience.split(" ").slice(2).join(" "));
  return t.person(guest?.name ?? shortId(audience));
}

/** The entry `audience` of a form. With `revising`, it may be left as it is. */
export function ToldField({ revising }: { revising?: boolean }): ReactNode {
  const guests = useGuests();
  return (
    <Field label={t.label}>
      <select name="audience">
        {revising && <option value="">{t.same}</option>}
        <option value="owner">{t.owner}</option>
        <option value="everyone">{t.everyone}</option>
        {guests.map(({ audience, name }) => (
          <option key={audience} value={audience}>
            {t.person(name)}
          </option>
        ))}
      </select>
    </Field>
  );
}

export function useSeveralAgents(): boolean {
  return (useReading("agents").data?.agents.length ?? 0) > 1;
}

export function AgentName({ agent }: { agent: string }): ReactNode {
  return useReading("agents").data?.agents.find(({ id }) => id === agent)?.name ?? shortId(agent);
}

/** The entry `agent` of a form, in a home that has more than one. */
export function OwnerField({ agent }: { agent?: string | null }): ReactNode {
  return (
    useSeveralAgents() && (
      <Field label={words.agent}>
        <select name="agent" defaultValue={agent ?? undefined}>
          <AgentOptions />
        </select>
      </Field>
    )
  );
}
