import { useState, type ReactNode } from "react";
import { spelledOut } from "../content/inert";
import { ConfirmButton } from "../design/commands";
import { DialogButton } from "../design/Dialog";
import { Callout, Loaded } from "../design/feedback";
import { badges, Item, List } from "../design/lists";
import { shortId } from "../i18n/format";
import { messages } from "../i18n/messages";
import { words } from "../i18n/vocabulary";
import { pretty, SchemaForm } from "../schema/SchemaForm";
import { useReading } from "../wire/readings";
import type { Agent, DeclaredState, SavedState, StateValue } from "../wire/schema";

const t = messages({
  unsaved: ["Nothing is saved yet.", "尚未保存任何内容。"],
  defaults: ["The defaults apply.", "正在使用默认值。"],
  hidden: ["Only its program is shown this value.", "只有它的程序能看到这个值。"],
  damaged: ["This value is damaged", "这个值已损坏"],
  clear: ["Clear", "清空"],
  clearing: [
    "The saved value is thrown away, and the program goes on as if it had none.",
    "已保存的值会被丢弃，程序将按没有该值继续运行。",
  ],
  state: (key: string) => [`State: ${key}`, `状态：${key}`],
  settings: (key: string) => [`Settings: ${key}`, `设置：${key}`],
  of: (program: string, version: number) => [
    `Declared by ${program}, version ${version}.`,
    `由 ${program} 声明，第 ${version} 版。`,
  ],
});

const visibilities = badges({
  private: ["Private", "私有"],
  owner: ["You can see it", "你可见"],
  model: ["The model can see it", "模型可见"],
});

/** What an agent's programs have declared that they keep. */
export function State({ agent }: { agent: Agent }): ReactNode {
  return (
    <Loaded reading={useReading({ state: { agent: agent.id } })}>
      {({ state }) => state.map((saved) => <Declared key={saved.declared.key} agent={agent} saved={saved} />)}
    </Loaded>
  );
}

export function Declared({ agent, saved }: { agent: Agent; saved: SavedState }): ReactNode {
  const { program, declared, values } = saved;
  const { key, purpose, scope, version, visibility, settings } = declared;
  // Only a conversation that has a value is listed.
  const known = scope === "agent" ? [agent.id] : scope === "mind" ? agent.minds.map(({ id }) => id) : [];
  const owners = [...new Set([...known, ...values.map(({ owner }) => owner)])];
  const heldBy = (owner: string): StateValue => values.find((held) => held.owner === owner) ?? { owner };
  return (
    <List
      title={settings ? t.settings(key) : t.state(key)}
      about={`${spelledOut(purpose)} ${t.of(program, version)}`}
      actions={visibilities[visibility]}
      empty={visibility === "private" ? t.hidden : t.unsaved}
    >
      {owners.map((owner) => (
        <Value key={owner} agent={agent} declared={declared} held={heldBy(owner)} />
      ))}
    </List>
  );
}

interface ValueProps {
  agent: Agent;
  declared: DeclaredState;
  held: StateValue;
}

function Value(props: ValueProps): ReactNode {
  const { agent, declared, held } = props;
  const { key, scope, version, visibility, editors, settings } = declared;
  const { owner, value, flaw } = held;
  const name = owner === agent.id ? agent.name : agent.minds.find(({ id }) => id === owner)?.address;
  const absent = visibility === "private" ? t.hidden : settings ? t.defaults : t.unsaved;
  return (
    <Item
      title={name ?? shortId(owner)}
      href={scope === "conversation" ? `/chat/${owner}` : undefined}
      actions={
        <>
          {editors.includes("owner") && (
            <DialogButton label={words.edit} title={key}>
              <ValueForm {...props} />
            </DialogButton>
          )}
          {(value != null || flaw || visibility === "private") && (
            <ConfirmButton
              command={{ set_state: { agent: agent.id, key, owner, version } }}
              label={t.clear}
              consequence={t.clearing}
            />
          )}
        </>
      }
    >
      {flaw && <Callout tone="bad" title={t.damaged} text={flaw} />}
      {value != null && <pre className="text bounded">{spelledOut(pretty(value))}</pre>}
      {value == null && !flaw && <p className="muted">{absent}</p>}
    </Item>
  );
}

function ValueForm(props: ValueProps): ReactNode {
  // It keeps the version that it was opened for, so the host refuses it once that has been replaced.
  const [{ agent, declared, held }] = useState(props);
  const { key, version, schema } = declared;
  return (
    <SchemaForm
      schema={schema}
      value={held.value ?? undefined}
      jsonOnly={held.flaw != null && held.value != null}
      command={(value) => ({ set_state: { agent: agent.id, key, owner: held.owner, version, value } })}
    />
  );
}
