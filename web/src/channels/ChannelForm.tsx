import { useState, type ReactNode } from "react";
import { Callout } from "../design/feedback";
import { Check, Choice, named, TextField, VERBATIM } from "../design/fields";
import { CommandForm } from "../design/forms";
import { messages } from "../i18n/messages";
import { words } from "../i18n/vocabulary";
import { unlessTaken } from "../wire/revisions";
import type { ChannelField, ChannelsAnswer } from "../wire/schema";
import "../limits/limits.css";
import { ChannelSteps } from "./ChannelSteps";
import { HookAddress, hookLabel } from "./HookAddress";
import { can, entryOf, valuesOf } from "./kinds";

const t = messages({
  name: ["Name", "名称"],
  nameHint: ["Up to 32 letters or digits.", "最多 32 个字母或数字。"],
  taken: ["A chat service has this name already.", "已有同名的聊天服务。"],
  replace: ["Replace its settings and keys", "替换它的设置和密钥"],
  secret: ["It is stored as a secret.", "它会作为密钥保存。"],
});

export function ChannelForm({ channels, setups }: ChannelsAnswer): ReactNode {
  const [kind, setKind] = useState(setups[0]!);
  const [name, setName] = useState("");
  const channel = name.trim().toLowerCase() || kind.name;
  const taken = channels.find((other) => other.name === channel);
  const fields = kind.fields.toSorted((a, b) => Number(b.required) - Number(a.required));
  return (
    <CommandForm
      command={(entries) => {
        const own = { kind: kind.name, name: entries.optional("name"), paused: taken?.paused ?? false };
        const command = { set_channel: { ...valuesOf(kind, entries), ...own } };
        return entries.ticked("replace") ? command : unlessTaken({ channel }, command);
      }}
    >
      <div className="columns narrow">
        <Choice
          label={words.kind}
          choices={setups.map((it) => [it.name, it.title] as const)}
          value={kind.name}
          onChange={(chosen) => setKind(setups.find((it) => it.name === chosen)!)}
        />
        <TextField {...named(t, "name")} optional placeholder={kind.name} value={name} onValue={setName} />
      </div>
      {taken && (
        <Callout key={channel} tone="warn" text={t.taken}>
          <Check label={t.replace} name="replace" />
        </Callout>
      )}
      <ChannelSteps kind={kind} />
      {can(kind, "hook") && (
        <div className="field">
          <span>{hookLabel}</span>
          <HookAddress channel={channel} />
        </div>
      )}
      {/* A key that was typed for one service must not go to another. */}
      {fields.map((field) => (
        <DeclaredField key={`${kind.name} ${field.name}`} field={field} />
      ))}
    </CommandForm>
  );
}

function DeclaredField({ field }: { field: ChannelField }): ReactNode {
  const { label, about, form, required } = field;
  if (form === "switch") return <Check label={label} hint={about} name={entryOf(field)} />;
  return (
    <TextField
      label={label}
      hint={form === "secret" ? about || t.secret : about}
      optional={!required}
      name={entryOf(field)}
      type={form === "url" ? "url" : "text"}
      className={form === "secret" ? "masked" : undefined}
      {...VERBATIM}
    />
  );
}
