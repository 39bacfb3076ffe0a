import { useState, type ReactNode } from "react";
import { Loaded, Problem } from "../design/feedback";
import { Check, Picker } from "../design/fields";
import { messages } from "../i18n/messages";
import { words } from "../i18n/vocabulary";
import { sameScope, ScopeName } from "../limits/scopes";
import { ask, tell } from "../wire/host";
import { readAgain, sendThen, useCommand, useReading } from "../wire/readings";
import { revisionOf } from "../wire/revisions";
import type { Scope, Setting } from "../wire/schema";
import { shapeOf, timeZones, valueOf, type Shape } from "./shape";
import { settingTitle } from "./titles";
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
export function SettingRows({ scope, keys }: { scope: Scope; keys: string[] }): ReactNode {
  return (
    <Loaded reading={useReading({ settings: { scope } })}>
      {({ settings }) => (
        <div className="items">
          {keys
            .flatMap((wanted) => settings.filter(({ key }) => key === wanted))
            .map((setting) => (
              <SettingRow key={setting.key} setting={setting} scope={scope} />
            ))}
        </div>
      )}
    </Loaded>
  );
}

/** A model and a time zone are picked from a list. */
function useShape(setting: Setting): Shape {
  const models = useReading("models").data?.models.map(({ name }) => name);
  const { format } = setting.schema as { format?: string };
  const options = format === "model" ? models : format === "time-zone" && timeZones(String(setting.value));
  return options ? { ...shapeOf(setting), input: "choice", options } : shapeOf(setting);
}

export function SettingRow({
  setting,
  scope,
  onDone,
}: {
  setting: Setting;
  scope: Scope;
  onDone?(): void;
}): ReactNode {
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
    sendThen(sending, { set_setting: { key, scope, value: next } }, () => {
      setEdited(undefined);
      onDone?.();
    });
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
      onSubmit={(event) => {
        event.preventDefault();
        send(valueOf(shape, new FormData(event.currentTarget).getAll("value").map(String)));
      }}
    >
      <div>
        <strong>{title}</strong>
        <p className="small" lang="en">
          {setting.description}
        </p>
        <p className="muted small">
          <code>{key}</code> · {t.byDefault}: {[setting.default ?? []].flat().join(", ") || words.none}
          {origin && (
            <>
              {" "}
              · {t.from} <ScopeName scope={origin} />
            </>
          )}
          {setting.limit && scope !== "home" && ` · ${t.tightens}`}
        </p>
      </div>
      <div className="row wrap">
        <Input key={JSON.stringify([value, line, discards])} label={title} shape={shape} value={value} />
        {edited ? (
          <button key="save" className="primary" disabled={sending.isPending}>
            {words.save}
          </button>
        ) : (
          sameScope(origin, scope) && (
            <button type="button" className="quiet" onClick={() => send(null)}>
              {t.reset}
            </button>
          )
        )}
        {edited && sending.error && (
          <button type="button" className="quiet" onClick={discard}>
            {t.discard}
          </button>
        )}
      </div>
      <Problem error={sending.error} />
    </form>
  );
}

export function Input({
  name = "value",
  label,
  shape,
  value,
}: {
  name?: string;
  label: string;
  shape: Shape;
  value: unknown;
}): ReactNode {
  const text = [value ?? []].flat().join(", ");
  const named = { name, "aria-label": label };
  const typed = {
    ...named,
    className: "grow",
    defaultValue: text,
    placeholder: shape.nullable ? words.none : undefined,
  };
  const titled = (options: string[]): [string, string][] =>
    options.map((it, at) => [it, shape.titles?.[at] ?? it]);
  switch (shape.input) {
    case "switch":
      return <input {...named} type="checkbox" defaultChecked={value === true} />;
    case "choice":
      return (
        <Picker
          {...named}
          className="grow"
          defaultValue={text}
          choices={shape.nullable ? [["", words.none], ...titled(shape.options)] : titled(shape.options)}
        />
      );
    case "choices":
      return titled(shape.options).map(([option, title]) => (
        <Check
          key={option}
          label={title}
          name={name}
          value={option}
          defaultChecked={[value].flat().includes(option)}
        />
      ));
    case "number":
      return (
        <input
          {...typed}
          type="number"
          min={shape.min}
          max={shape.max}
          step={shape.step}
          required={!shape.nullable}
        />
      );
    case "list":
    case "text":
      return <input {...typed} autoCapitalize="off" />;
  }
}
