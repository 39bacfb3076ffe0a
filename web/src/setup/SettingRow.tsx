import { useState, type ReactNode } from "react";
import { Button } from "../design/buttons";
import { Problem } from "../design/feedback";
import { Check, Picker } from "../design/fields";
import { submitting } from "../design/forms";
import { Items, smallPrint } from "../design/lists";
import { messages } from "../i18n/messages";
import { words } from "../i18n/vocabulary";
import { sameScope, ScopeName } from "../limits/scopes";
import { ask, tell } from "../wire/host";
import { readAgain, sendThen, useCommand, useReading } from "../wire/readings";
import { revisionOf } from "../wire/revisions";
import type { Scope, Setting } from "../wire/schema";
import { shapeOf, timeZones, valueOf, type Shape } from "./shape";
import { settingDescription, settingTitle } from "./titles";
import "./setup.css";

const t = messages({
  reset: ["Reset", "重置"],
  byDefault: ["Default", "默认值"],
  from: ["Set for:", "设置于："],
  tightens: ["a narrower scope can only tighten it", "更小的范围只能收紧"],
  discard: ["Discard", "放弃"],
  changed: [
    "This has been changed since you began, so nothing was saved. Discard your edit to see how it is now.",
    "你开始编辑之后它已被修改，因此没有保存。放弃编辑即可看到当前的值。",
  ],
});

/** Some settings of one scope, as the rows of a card. */
export function SettingRows({ scope = "home", keys }: { scope?: Scope; keys: string[] }): ReactNode {
  const reading = useReading({ settings: { scope } });
  const rows = keys.flatMap((key) => reading.data?.settings.find((it) => it.key === key) ?? []);
  return (
    <Items reading={reading}>
      {rows.map((it) => (
        <SettingRow key={it.key} setting={it} scope={scope} />
      ))}
    </Items>
  );
}

/** A model and a time zone are picked from a list. */
function useShape(setting: Setting): Shape {
  const models = useReading("models").data?.models.map(({ name }) => name);
  const { format } = setting.schema as { format?: string };
  const options = format === "model" ? models : format === "time-zone" && timeZones(String(setting.value));
  return options ? { ...shapeOf(setting), input: "choice", options } : shapeOf(setting);
}

function SettingRow({ setting, scope }: { setting: Setting; scope: Scope }): ReactNode {
  const { key, origin } = setting;
  const [title, shape] = [settingTitle(setting), useShape(setting)];
  // The row follows the host until it is edited, and then keeps the setting that the edit began from.
  const [edited, setEdited] = useState<Setting>();
  const [discards, setDiscards] = useState(0);
  const { value, revision: line } = edited ?? setting;
  // A page has too many rows to read a revision for each beforehand, as `Editing` would.
  const sending = useCommand(async (command) => {
    const thing = { setting: { key, scope } };
    const revision = await revisionOf(thing);
    const { settings } = await ask({ settings: { scope } });
    if (settings.find((now) => now.key === key)?.revision !== line) throw new Error(t.changed);
    const answer = await tell({ if_unchanged: { thing, revision, command } });
    await readAgain();
    return answer;
  });
  const send = (next: unknown): void =>
    sendThen(sending, { set_setting: { key, scope, value: next } }, () => setEdited(undefined));
  const discard = (): void => {
    setEdited(undefined);
    setDiscards(discards + 1);
    sending.reset();
  };
  return (
    <form
      className="setting"
      aria-label={`${title} (${key})`}
      onChange={() => setEdited(edited ?? setting)}
      onSubmit={submitting((entries) => send(valueOf(shape, entries.all("value"))))}
    >
      <div>
        <strong>{title}</strong>
        <p className="small" lang="en">
          {settingDescription(setting)}
        </p>
        {smallPrint(
          <code>{key}</code>,
          `${t.byDefault}: ${[setting.default ?? []].flat().join(", ") || words.none}`,
          origin && (
            <>
              {t.from} <ScopeName scope={origin} />
            </>
          ),
          setting.limit && scope !== "home" && t.tightens,
        )}
      </div>
      <div className="row wrap">
        <Input key={JSON.stringify([value, line, discards])} label={title} shape={shape} value={value} />
        {edited && <Button type="submit" className="primary" label={words.save} busy={sending.isPending} />}
        {!edited && sameScope(origin, scope) && (
          <Button className="quiet" label={t.reset} onClick={() => send(null)} />
        )}
        {edited && sending.error && <Button className="quiet" label={t.discard} onClick={discard} />}
      </div>
      <Problem error={sending.error} />
    </form>
  );
}

type InputProps = { name?: string; label: string; shape: Shape; value: unknown };

export function Input({ name = "value", label, shape, value }: InputProps): ReactNode {
  const text = [value ?? []].flat().join(", ");
  const named = { name, "aria-label": label };
  const typed = { ...named, className: "grow", defaultValue: text };
  const blank = shape.nullable ? words.none : undefined;
  if (shape.input === "switch") return <input {...named} type="checkbox" defaultChecked={value === true} />;
  if (shape.input === "number") {
    const { min, max, step } = shape;
    return <input {...typed} {...{ min, max, step }} type="number" placeholder={blank} required={!blank} />;
  }
  if (!("options" in shape)) return <input {...typed} placeholder={blank} autoCapitalize="off" />;
  const options = shape.options.map((it, at) => [it, shape.titles?.[at] ?? it] as const);
  if (shape.input === "choice")
    return <Picker {...typed} choices={blank ? [["", blank], ...options] : options} />;
  return options.map(([it, title]) => (
    <Check key={it} label={title} name={name} value={it} defaultChecked={[value].flat().includes(it)} />
  ));
}
