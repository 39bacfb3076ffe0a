import type { ReactNode } from "react";
import { Choice } from "../design/fields";
import { shortId } from "../i18n/format";
import { messages } from "../i18n/messages";
import { words } from "../i18n/vocabulary";
import { useAgents } from "../team/minds";
import { useReading } from "../wire/readings";
import type { Audience, Person } from "../wire/schema";

const t = messages({
  label: ["Who may be told", "可以告诉谁"],
  owner: ["Only you", "仅你本人"],
  everyone: ["Everyone", "所有人"],
  person: (name: string) => [`Only ${name}`, `仅 ${name}`],
  group: (address: string) => [`Only the group ${address}`, `仅群组 ${address}`],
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
  const guests = Object.fromEntries(useGuests().map(({ audience, name }) => [audience, t.person(name)]));
  const choices = { ...(revising && { "": t.same }), owner: t.owner, everyone: t.everyone, ...guests };
  return <Choice label={t.label} name="audience" choices={choices} />;
}

/** The entry `agent` of a form, in a home that has more than one. */
export function OwnerField({ agent }: { agent?: string | null }): ReactNode {
  const agents = useAgents();
  return (
    agents.length > 1 && (
      <Choice label={words.agent} name="agent" choices={agents} defaultValue={agent ?? undefined} />
    )
  );
}
