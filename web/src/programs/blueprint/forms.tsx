import { useState, type ReactNode } from "react";
import { spelledOut } from "../../content/inert";
import { Button } from "../../design/buttons";
import { Checks, Choice, Field, Picker, TextField } from "../../design/fields";
import { LocalForm, type Entries } from "../../design/forms";
import { keysOf, messages } from "../../i18n/messages";
import { words } from "../../i18n/vocabulary";
import { fieldsOf, valuesOf, type FormField } from "../../schema/fields";
import { FieldInput, JsonInput, Labelled } from "../../schema/SchemaForm";
import type { Callable } from "../../wire/schema";
import {
  follows,
  INPUT,
  portsOf,
  removed,
  renamed,
  TESTS,
  withStep,
  type Blueprint,
  type Condition,
  type Step,
} from "./blueprint";

const t = messages({
  idHint: ["The name that it is called by.", "调用它时使用的名称。"],
  description: ["Description", "说明"],
  input: ["Input", "输入"],
  inputHint: [
    "The JSON Schema of an object. Each property is a port.",
    "一个对象的 JSON Schema，每个属性是一个端口。",
  ],
  everything: ["Every node's result", "所有节点的结果"],
  taken: ["Another node has this name.", "已有其他节点使用此名称。"],
  fixed: ["A fixed value", "固定值"],
  source: (name: string) => [`Where ${name} comes from`, `${name} 的来源`],
  when: ["Only if", "仅当"],
  always: ["Always runs", "总是运行"],
  whenHint: [
    "With no test, the value must be true. A skipped node takes those after it along.",
    "不填条件时，该值必须为 true。节点被跳过时，其后的节点也会被跳过。",
  ],
  is: ["Is", "等于"],
  not: ["Is not", "不等于"],
  above: ["Is above", "大于"],
  below: ["Is below", "小于"],
  after: ["Also waits for", "还要等待"],
});

export interface Edited {
  blueprint: Blueprint;
  callables: Callable[];
  onChange(blueprint: Blueprint): void;
}

function json(entries: Entries, name: string): object | undefined {
  return entries.text(name) ? JSON.parse(entries.text(name)) : undefined;
}

/** An argument may be left open here, and the build says so. */
const open = (field: FormField): FormField =>
  field.shape.input === "number" ? { ...field, shape: { ...field.shape, nullable: true } } : field;

export function InputForm({ blueprint, callables, onChange }: Edited): ReactNode {
  const ids = [INPUT, ...blueprint.nodes.map(({ id }) => id)];
  const ports = ids.flatMap((id) => portsOf(blueprint, callables, id).gives);
  return (
    <LocalForm
      onSubmit={(entries) =>
        onChange({
          ...blueprint,
          id: entries.text("id"),
          description: entries.text("description"),
          input: json(entries, "input"),
          output: entries.optional("output") ?? undefined,
        })
      }
    >
      <TextField label={words.name} hint={t.idHint} name="id" defaultValue={blueprint.id} />
      <TextField label={t.description} name="description" optional defaultValue={blueprint.description} />
      <Field label={t.input} hint={t.inputHint}>
        <JsonInput name="input" value={blueprint.input ?? undefined} />
      </Field>
      <Choice
        label={words.result}
        name="output"
        choices={[["", t.everything], ...ports]}
        defaultValue={blueprint.output ?? ""}
      />
    </LocalForm>
  );
}

export function StepForm({ blueprint, callables, step, onChange }: Edited & { step: Step }): ReactNode {
  const callable = callables.find(({ name }) => name === step.call);
  const fields = fieldsOf(callable?.input ?? {}, step.args, "args/");
  const others = blueprint.nodes.map(({ id }) => id).filter((id) => id !== step.id);
  const earlier = others.filter((id) => !follows(blueprint, id, step.id) || step.after?.includes(id));
  const [sources, setSources] = useState(new Map(blueprint.edges.map(({ from, to }) => [to, from])));
  const [tested, setTested] = useState(step.when?.value ?? "");
  const ports = [INPUT, ...earlier].flatMap((id) => portsOf(blueprint, callables, id).gives);
  const sourceOf = (key: string): string => sources.get(`${step.id}.${key}`) ?? "";

  function save(entries: Entries): void {
    const undescribed = Object.entries(step.args ?? {}).filter(([key]) =>
      fields.every((it) => it.key !== key),
    );
    const fixed = fields.filter(({ key }) => !sourceOf(key));
    const args = { ...Object.fromEntries(undescribed), ...valuesOf(fixed, (name) => entries.all(name)) };
    const tests = Object.fromEntries(keysOf(TESTS).map((test) => [test, json(entries, test)]));
    const after = entries.all("after");
    const edges = [...sources].flatMap(([to, from]) => (from ? { from, to } : []));
    const changed = withStep({ ...blueprint, edges }, step.id, () => ({
      ...step,
      args: Object.keys(args).length ? args : undefined,
      after: after.length ? after : undefined,
      when: tested ? ({ value: tested, ...tests } as Condition) : undefined,
    }));
    onChange(renamed(changed, step.id, entries.text("id")));
  }

  return (
    <LocalForm
      onSubmit={save}
      beside={
        <Button
          className="danger"
          label={words.remove}
          onClick={() => onChange(removed(blueprint, step.id))}
        />
      }
    >
      {callable && <p className="muted small prose bounded">{spelledOut(callable.description)}</p>}
      <TextField
        label={words.name}
        name="id"
        pattern="[A-Za-z][\w\-]*"
        defaultValue={step.id}
        fault={(id) => [INPUT, ...others].includes(id) && t.taken}
      />
      {fields.map((field) => (
        <Labelled key={field.key} field={field}>
          <div className="columns narrow argument">
            <Picker
              aria-label={t.source(field.key)}
              choices={[["", t.fixed], ...ports]}
              value={sourceOf(field.key)}
              onChange={(port) => setSources(new Map(sources).set(`${step.id}.${field.key}`, port))}
            />
            {!sourceOf(field.key) && <FieldInput field={open(field)} />}
          </div>
        </Labelled>
      ))}
      <Choice
        label={t.when}
        hint={tested && t.whenHint}
        choices={[["", t.always], ...ports]}
        value={tested}
        onChange={setTested}
      />
      {tested && (
        <div className="columns narrow">
          {keysOf(TESTS).map((test) => (
            <Field key={test} label={t[test]} optional>
              <JsonInput name={test} value={step.when?.[test] ?? undefined} />
            </Field>
          ))}
        </div>
      )}
      {earlier.length > 0 && (
        <Checks label={t.after} name="after" choices={earlier} ticked={(id) => step.after?.includes(id)} />
      )}
    </LocalForm>
  );
}
