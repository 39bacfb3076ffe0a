import type { ReactNode } from "react";
import { Loaded } from "../design/feedback";
import { Choice, Picker } from "../design/fields";
import { messages } from "../i18n/messages";
import { words } from "../i18n/vocabulary";
import { useAddress } from "../shell/address";
import { useReading } from "../wire/readings";
import type { Agent, Mind, RunSummary, Scope } from "../wire/schema";

const t = messages({ for: ["For", "适用于"] });

export const { nameHint } = messages({
  nameHint: ["Up to 32 letters, digits or hyphens.", "最多 32 个字母、数字或连字符。"],
});

export interface Member extends Mind {
  agent: Agent;
  /** A lead stands for its whole agent. */
  scope: Scope;
  /** The id of that scope. */
  key: string;
}

export function membersOf(agent: Agent): Member[] {
  return agent.minds.map((mind) =>
    mind.lead
      ? { ...mind, agent, scope: { agent: agent.id }, key: agent.id }
      : { ...mind, agent, scope: { mind: mind.id }, key: mind.id },
  );
}

/** Every mind of the home, with the first agent's lead first. */
export function useMembers(): Member[] {
  return useReading("agents").data?.agents.flatMap(membersOf) ?? [];
}

/** A mind's name inside its agent. A lead has none. */
export function ownName(address: string): string | undefined {
  return address.split("/")[1];
}

/** A run keeps the address that it began with, so its agent is found by id. */
export function memberOf(members: Member[], run: RunSummary): Member | undefined {
  const own = members.filter(({ agent }) => agent.id === run.agent);
  return own.find(({ address }) => ownName(address) === ownName(run.name)) ?? own[0];
}

/** Each mind's key and address, as the choices of a picker. */
export function useMinds(): [string, string][] {
  return useMembers().map(({ key, address }) => [key, address]);
}

/** Each agent's id and name, as the choices of a picker. */
export function useAgents(): [string, string][] {
  return useReading("agents").data?.agents.map(({ id, name }) => [id, name]) ?? [];
}

/** Draws a page for the agent that the address names, or else for the first. */
export function WithAgent({ children }: { children(agent: Agent): ReactNode }): ReactNode {
  const named = useAddress().get("agent")?.toLowerCase();
  const reading = useReading("agents");
  const agents = reading.data?.agents ?? [];
  const agent =
    agents.find(({ id, name }) => named === id.toLowerCase() || named === name.toLowerCase()) ?? agents[0];
  return (
    <Loaded key={agent?.id} reading={reading}>
      {agent && children(agent)}
    </Loaded>
  );
}

/** Chooses the agent that `WithAgent` draws. */
export function AgentChoice({ agent }: { agent: Agent }): ReactNode {
  const address = useAddress();
  const choices = useAgents();
  const choose = (id: string): void => address.replace({ agent: id });
  return (
    choices.length > 1 && (
      <Picker aria-label={words.agent} choices={choices} value={agent.id} onChange={choose} />
    )
  );
}

/** The entry `agent` of a form: one agent, or none for all. */
export function AudienceField(): ReactNode {
  return <Choice label={t.for} name="agent" choices={[["", words.allAgents], ...useAgents()]} />;
}
