import { useState, type ReactNode } from "react";
import { TextDiff } from "../content/Diff";
import { spelledOut } from "../content/inert";
import { ConfirmButton } from "../design/commands";
import { Loaded } from "../design/feedback";
import { Choice, TextField } from "../design/fields";
import type { Entries } from "../design/forms";
import { shortId } from "../i18n/format";
import { messages } from "../i18n/messages";
import { words } from "../i18n/vocabulary";
import { SourceDiff } from "../programs/Revisions";
import { Input } from "../setup/SettingRow";
import { shapeOf, valueOf, type Shape } from "../setup/shape";
import { settingTitle } from "../setup/titles";
import { useSettings } from "../setup/useSettings";
import { ask } from "../wire/host";
import { useDerived, useReading } from "../wire/readings";
import type { Agent, Answer, Change } from "../wire/schema";

const t = messages({
  change: ["What differs", "改动"],
  none: ["Nothing: the agent as it is", "无：保持智能体现状"],
  reset: ["no value of its own", "不单独设置"],
  artifact: ["Build", "构建"],
  undoing: ["The agent goes back to what it had before this change.", "智能体将恢复到这项改动之前的样子。"],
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
  const reading = useDerived(["fixed", "change", before, change], () =>
    Promise.all([before, change].map(contentOf)),
  );
  return (
    <Loaded reading={reading}>
      {([old = "", next = ""]) =>
        "program" in change ? (
          <SourceDiff agent={agent} from={old} to={next} />
        ) : (
          <TextDiff before={old} after={next} />
        )
      }
    </Loaded>
  );
}

export function UndoButton({ change, onDone }: { change: number; onDone(answer: Answer): void }): ReactNode {
  return (
    <ConfirmButton
      className=""
      command={{ undo_change: { change } }}
      label={words.undo}
      consequence={t.undoing}
      onDone={onDone}
    />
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
  const [key, setKey] = useState("");
  const models = useReading("models").data?.models.map(({ name }) => name) ?? [];
  const settings = useSettings({ agent: agent.id });
  const setting = settings.find((it) => it.key === key);
  const builds = useReading({ programs: { agent: agent.id } }).data?.builds ?? [];
  const built = new Map(
    builds.flatMap(({ name, artifact: id }) => (id ? [[id, `${name} ${shortId(id)}`]] : [])),
  );
  const [named, text] = [
    { name: "change.name", required: true },
    { name: "change.text", rows: 6 },
  ];
  return (
    <>
      <Choice
        label={t.change}
        name="change"
        choices={{ "": t.none, ...kinds }}
        value={kind}
        onChange={setKind}
      />
      {kind === "model" && <Choice {...named} label={kinds.model} choices={["", ...models]} />}
      {kind === "program" && (
        <Choice {...named} label={t.artifact} choices={["", ...built]} defaultValue={artifact ?? ""} />
      )}
      {kind === "instructions" && (
        <TextField {...text} label={kinds.instructions} required={false} defaultValue={agent.instructions} />
      )}
      {kind === "know_how" && <TextField {...text} label={kinds.know_how} />}
      {kind === "skill" && <TextField {...named} label={kinds.skill} />}
      {kind === "skill" && <TextField {...text} label="SKILL.md" />}
      {kind === "setting" && (
        <Choice
          {...named}
          label={kinds.setting}
          hint={setting && spelledOut(setting.description)}
          choices={["", ...settings.map((it) => [it.key, settingTitle(it)] as const)]}
          value={key}
          onChange={setKey}
        />
      )}
      {kind === "setting" && setting && (
        <div key={key} className="row wrap">
          <input type="hidden" name="change.shape" value={JSON.stringify(shapeOf(setting))} />
          <Input name="change.text" label={words.value} shape={shapeOf(setting)} value={setting.value} />
        </div>
      )}
    </>
  );
}
