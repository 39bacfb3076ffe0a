import { useQuery } from "@tanstack/react-query";
import { useState, type ReactNode } from "react";
import { TextDiff } from "../content/Diff";
import { spelledOut } from "../content/inert";
import { Loaded } from "../design/feedback";
import { Field, Options, type Entries } from "../design/forms";
import { shortId } from "../i18n/format";
import { messages } from "../i18n/messages";
import { words } from "../i18n/vocabulary";
import { SourceDiff } from "../programs/Revisions";
import { Input } from "../setup/SettingRow";
import { shapeOf, valueOf, type Shape } from "../setup/shape";
import { ask } from "../wire/host";
import { useReading } from "../wire/readings";
import type { Agent, Change } from "../wire/schema";

const t = messages({
  change: ["What differs", "改动"],
  none: ["Nothing: the agent as it is", "无：保持智能体现状"],
  value: ["Value", "值"],
  reset: ["no value of its own", "不单独设置"],
  artifact: ["Build", "构建"],
});

const kinds = messages({
  model: ["Model", "模型"],
  setting: ["Setting", "设置"],
  instructions: ["Standing instructions", "长期指令"],
  skill: ["Skill", "技能"],
  program: ["Program", "程序"],
  know_how: ["Know-how", "经验"],
});

/** One line that names a change. */
export function changeText(change?: Change | null): string {
  if (!change) return t.none;
  if ("model" in change) return `${kinds.model}: ${change.model}`;
  if ("setting" in change) return `${kinds.setting}: ${change.setting.key}`;
  if ("skill" in change) return `${kinds.skill}: ${change.skill.name}`;
  if ("program" in change) return `${kinds.program}: ${shortId(change.program)}`;
  return "know_how" in change ? kinds.know_how : kinds.instructions;
}

async function contentOf(change?: Change | null): Promise<string> {
  if (!change) return "";
  if ("model" in change) return `model.default = ${JSON.stringify(change.model)}`;
  if ("setting" in change) {
    const { key, value } = change.setting;
    return value == null ? `${key}: ${t.reset}` : `${key} = ${JSON.stringify(value)}`;
  }
  if (!("skill" in change)) return Object.values(change)[0] as string;
  const { text, digest } = change.skill;
  return text ?? (await ask({ skill_file: { digest: digest ?? "" } })).text;
}

/** A change as a diff from what it replaced or, with no `before`, as what it adds. */
export function ChangeDiff({
  agent,
  change,
  before,
}: {
  agent: string;
  change: Change;
  before?: Change | null;
}): ReactNode {
  const reading = useQuery({
    queryKey: ["change", before, change],
    queryFn: () => Promise.all([contentOf(before), contentOf(change)]),
  });
  return (
    <Loaded reading={reading}>
      {([old, next]) =>
        "program" in change ? (
          <SourceDiff agent={agent} from={old} to={next} />
        ) : (
          <TextDiff before={old} after={next} />
        )
      }
    </Loaded>
  );
}

/** The change that `ChangeFields` hold. */
export function changeOf(entries: Entries): Change | null {
  const [name, text] = [entries.text("change.name"), entries.exact("change.text")];
  switch (entries.text("change")) {
    case "model":
      return { model: name };
    case "setting": {
      const shape = JSON.parse(entries.text("change.shape") || "null") as Shape | null;
      return { setting: { key: name, value: shape && valueOf(shape, entries.all("change.text")) } };
    }
    case "instructions":
      return { instructions: text };
    case "skill":
      return { skill: { name, text } };
    case "program":
      return { program: name };
    case "know_how":
      return { know_how: text };
    default:
      return null;
  }
}

/** With `artifact`, they begin with that program as the change. */
export function ChangeFields({ agent, artifact }: { agent: Agent; artifact?: string | null }): ReactNode {
  const [kind, setKind] = useState(artifact ? "program" : "");
  const text = (label: string, value?: string): ReactNode => (
    <Field key={kind} label={label}>
      <textarea name="change.text" rows={6} required={value === undefined} defaultValue={value} />
    </Field>
  );
  return (
    <>
      <Field label={t.change}>
        <select name="change" value={kind} onChange={({ target }) => setKind(target.value)}>
          <Options labels={{ "": t.none, ...kinds }} />
        </select>
      </Field>
      {kind === "model" && <ModelField />}
      {kind === "setting" && <SettingFields agent={agent.id} />}
      {kind === "instructions" && text(kinds.instructions, agent.instructions)}
      {kind === "know_how" && text(kinds.know_how)}
      {kind === "program" && <ProgramField agent={agent.id} artifact={artifact} />}
      {kind === "skill" && (
        <>
          <Field label={words.skill}>
            <input name="change.name" required autoCapitalize="off" />
          </Field>
          {text("SKILL.md")}
        </>
      )}
    </>
  );
}

function Choice({
  label,
  labels,
  value,
}: {
  label: string;
  labels: [string, string][];
  value?: string | null;
}): ReactNode {
  return (
    <Field label={label}>
      <select name="change.name" required defaultValue={value ?? ""}>
        <Options labels={Object.fromEntries([["", ""], ...labels])} />
      </select>
    </Field>
  );
}

function ModelField(): ReactNode {
  return (
    <Loaded reading={useReading("models")}>
      {({ models }) => <Choice label={kinds.model} labels={models.map(({ name }) => [name, name])} />}
    </Loaded>
  );
}

function ProgramField({ agent, artifact }: { agent: string; artifact?: string | null }): ReactNode {
  return (
    <Loaded reading={useReading({ programs: { agent } })}>
      {({ builds }) => (
        <Choice
          label={t.artifact}
          value={artifact}
          labels={builds.flatMap(({ name, artifact: id }) => (id ? [[id, `${name} ${shortId(id)}`]] : []))}
        />
      )}
    </Loaded>
  );
}

function SettingFields({ agent }: { agent: string }): ReactNode {
  const [key, setKey] = useState("");
  return (
    <Loaded reading={useReading({ settings: { scope: { agent } } })}>
      {({ settings }) => {
        const setting = settings.find((it) => it.key === key);
        return (
          <>
            <Field label={kinds.setting} hint={setting && spelledOut(setting.description)}>
              <select name="change.name" required value={key} onChange={({ target }) => setKey(target.value)}>
                <Options labels={Object.fromEntries([["", ""], ...settings.map((it) => [it.key, it.key])])} />
              </select>
            </Field>
            {setting && (
              <div key={key} className="row wrap">
                <input type="hidden" name="change.shape" value={JSON.stringify(shapeOf(setting))} />
                <Input name="change.text" label={t.value} shape={shapeOf(setting)} value={setting.value} />
              </div>
            )}
          </>
        );
      }}
    </Loaded>
  );
}
