import { DatabaseZap } from "lucide-react";
import { useState, type ReactNode } from "react";
import { Link } from "wouter";
import { spelledOut } from "../content/inert";
import { DialogButton } from "../design/Dialog";
import { Badge, Callout, Empty, Loaded } from "../design/feedback";
import { ConfirmButton } from "../design/forms";
import { Card } from "../design/layout";
import { shortId } from "../i18n/format";
import { messages } from "../i18n/messages";
import { words } from "../i18n/vocabulary";
import { pretty, SchemaForm } from "../schema/SchemaForm";
import { useReading } from "../wire/readings";
import type { Agent, DeclaredState, SavedState, StateValue, StateVisibility } from "../wire/schema";

const t = messages({
  empty: ["No program declares any state", "没有程序声明状态"],
  hint: [
    "A type that is marked @state or @settings is shown here, with a form.",
    "标有 @state 或 @settings 的类型会显示在这里，并带有表单。",
  ],
  settings: ["Settings", "设置"],
  of: [
    (program: string, version: number) => `Declared by ${program}, version ${version}`,
    (program: string, version: number) => `由 ${program} 声明，第 ${version} 版`,
  ],
  unsaved: ["Nothing is saved yet.", "尚未保存任何内容。"],
  defaults: ["The defaults apply.", "正在使用默认值。"],
  hidden: ["Only its program is shown this value.", "只有它的程序能看到这个值。"],
  damaged: ["This value is damaged", "这个值已损坏"],
  clear: ["Clear", "清空"],
  clearing: [
    "The saved value is thrown away, and the program goes on as if it had none.",
    "已保存的值会被丢弃，程序将按没有该值继续运行。",
  ],
});

const visibilities: Record<StateVisibility, string> = messages({
  private: ["Private", "私有"],
  owner: ["You can see it", "你可见"],
  model: ["The model can see it", "模型可见"],
});

export function State({ agent }: { agent: Agent }): ReactNode {
  return (
    <Loaded reading={useReading({ state: { agent: agent.id } })}>
      {({ state }) =>
        state.length ? (
          state.map((saved) => <Declared key={saved.declared.key} agent={agent} saved={saved} />)
        ) : (
          <Card>
            <Empty icon={DatabaseZap} title={t.empty} hint={t.hint} />
          </Card>
        )
      }
    </Loaded>
  );
}

export function Declared({
  agent,
  saved: { program, declared, values },
}: {
  agent: Agent;
  saved: SavedState;
}): ReactNode {
  const { key, purpose, scope, version, visibility, settings } = declared;
  // Only a conversation that has a value is listed.
  const known = scope === "agent" ? [agent.id] : scope === "mind" ? agent.minds.map(({ id }) => id) : [];
  const owners = [...new Set([...known, ...values.map(({ owner }) => owner)])];
  return (
    <Card
      title={key}
      actions={
        <>
          {settings && <Badge tone="accent">{t.settings}</Badge>}
          <Badge>{visibilities[visibility]}</Badge>
        </>
      }
    >
      <div className="items">
        <div>
          <p className="prose">{spelledOut(purpose)}</p>
          <p className="muted small">{t.of(program, version)}</p>
        </div>
        {owners.length === 0 && <p className="muted">{visibility === "private" ? t.hidden : t.unsaved}</p>}
        {owners.map((owner) => (
          <Value
            key={owner}
            agent={agent}
            declared={declared}
            held={values.find((held) => held.owner === owner) ?? { owner }}
          />
        ))}
      </div>
    </Card>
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
  return (
    <div className="stack tight">
      <div className="row wrap">
        <strong className="grow">
          {scope === "conversation" ? <Link href={`/chat/${owner}`}>{shortId(owner)}</Link> : (name ?? owner)}
        </strong>
        {editors.includes("owner") && (
          <DialogButton label={words.edit} title={key}>
            {(close) => <ValueForm {...props} onDone={close} />}
          </DialogButton>
        )}
        {(value != null || flaw || visibility === "private") && (
          <ConfirmButton
            command={{ set_state: { agent: agent.id, key, owner, version } }}
            label={t.clear}
            consequence={t.clearing}
          />
        )}
      </div>
      {flaw && (
        <Callout tone="bad">
          <strong>{t.damaged}</strong>
          <p className="prose">{flaw}</p>
        </Callout>
      )}
      {value != null ? (
        <pre className="text bounded">{spelledOut(pretty(value))}</pre>
      ) : (
        !flaw && (
          <p className="muted">{visibility === "private" ? t.hidden : settings ? t.defaults : t.unsaved}</p>
        )
      )}
    </div>
  );
}

function ValueForm({ onDone, ...props }: ValueProps & { onDone(): void }): ReactNode {
  // It keeps the version that it was opened for, so the host refuses it once that has been replaced.
  const [{ agent, declared, held }] = useState(props);
  return (
    <SchemaForm
      schema={declared.schema}
      value={held.value ?? undefined}
      jsonOnly={held.flaw != null && held.value != null}
      command={(value) => ({
        set_state: {
          agent: agent.id,
          key: declared.key,
          owner: held.owner,
          version: declared.version,
          value,
        },
      })}
      onDone={onDone}
    />
  );
}
