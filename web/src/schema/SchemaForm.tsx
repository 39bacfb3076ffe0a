import { useState, type ComponentProps, type ReactNode } from "react";
import { spelledOut } from "../content/inert";
import { Button } from "../design/buttons";
import { Field } from "../design/fields";
import { CommandForm, type FormProps } from "../design/forms";
import { Aside } from "../design/lists";
import { messages } from "../i18n/messages";
import { words } from "../i18n/vocabulary";
import { Input } from "../setup/SettingRow";
import type { Command } from "../wire/schema";
import { fieldsOf, hasFields, valuesOf, type FormField } from "./fields";
import "./schema.css";

const t = messages({
  asJson: ["Write JSON", "编写 JSON"],
  asForm: ["Use the form", "使用表单"],
  schema: ["Schema", "结构定义"],
  notObject: ["This must be a JSON object, in { }.", "必须是写在 { } 中的 JSON 对象。"],
  notJson: (why: string) => [`This is not JSON: ${why}`, `这不是有效的 JSON：${why}`],
});

export function pretty(value: unknown): string {
  return JSON.stringify(value, null, 2) ?? "";
}

/** Its form is not sent while it holds anything but JSON or, with `object`, a JSON object. */
export function JsonInput({
  value,
  object,
  ...rest
}: { value?: unknown; object?: boolean } & Omit<ComponentProps<"textarea">, "value">): ReactNode {
  return (
    <textarea
      className="mono fitted"
      rows={1}
      placeholder="JSON"
      spellCheck={false}
      defaultValue={pretty(value)}
      onChange={({ target }) => {
        try {
          const text = target.value.trim() || "{}";
          JSON.parse(text);
          target.setCustomValidity(object && !text.startsWith("{") ? t.notObject : "");
        } catch (error) {
          target.setCustomValidity(t.notJson((error as Error).message));
        }
      }}
      {...rest}
    />
  );
}

export function FieldInput({ field: { name, label, preset, shape } }: { field: FormField }): ReactNode {
  const named = { name, "aria-label": label };
  if (shape.input === "group")
    return (
      <div className="nested" role="group" aria-label={label}>
        <SchemaFields fields={shape.fields} />
      </div>
    );
  if (shape.input === "json") return <JsonInput {...named} value={preset} />;
  if (shape.input === "text")
    return <textarea {...named} className="fitted" rows={1} defaultValue={String(preset ?? "")} />;
  const options = (shape.input === "choices" ? [preset ?? []].flat() : [preset]).map((it) =>
    JSON.stringify(it),
  );
  return <Input name={name} label={label} shape={shape} value={"options" in shape ? options : preset} />;
}

export function Labelled({ field, children }: { field: FormField; children: ReactNode }): ReactNode {
  return (
    <div className="field generated" data-input={field.shape.input}>
      <span>
        {spelledOut(field.label)}
        {!field.required && <span className="muted"> ({words.optional})</span>}
      </span>
      {children}
      {field.hint && <span className="muted small">{spelledOut(field.hint)}</span>}
    </div>
  );
}

export function SchemaFields({ fields }: { fields: FormField[] }): ReactNode {
  return (
    fields.length > 0 && (
      <div className="columns medium">
        {fields.map((field) => (
          <Labelled key={field.name} field={field}>
            <FieldInput field={field} />
          </Labelled>
        ))}
      </div>
    )
  );
}

interface Schemed extends Omit<FormProps, "command" | "children"> {
  schema: unknown;
  value?: unknown;
  jsonOnly?: boolean;
  command(value: unknown): Command;
}

/** Sends one value of a schema. With `jsonOnly`, or where no fields can hold the value, it is typed as JSON. */
export function SchemaForm({ schema, value, jsonOnly, command, ...form }: Schemed): ReactNode {
  const [chosen, setChosen] = useState(false);
  const possible = !jsonOnly && hasFields(schema, value);
  const fields = possible && !chosen ? fieldsOf(schema, value) : undefined;
  return (
    <CommandForm
      {...form}
      command={(entries) =>
        command(
          fields ? valuesOf(fields, (name) => entries.all(name)) : JSON.parse(entries.text("json") || "{}"),
        )
      }
      beside={
        possible && (
          <Button className="quiet" label={chosen ? t.asForm : t.asJson} onClick={() => setChosen(!chosen)} />
        )
      }
    >
      {fields ? (
        <SchemaFields fields={fields} />
      ) : (
        <>
          <Field label="JSON">
            <JsonInput name="json" placeholder="{}" value={value} />
          </Field>
          <Aside title={t.schema}>
            <pre className="text">{pretty(schema)}</pre>
          </Aside>
        </>
      )}
    </CommandForm>
  );
}
