import { Square } from "lucide-react";
import type { ComponentProps, ReactNode } from "react";
import { Link } from "wouter";
import { words } from "../i18n/vocabulary";
import { useAddress } from "../shell/address";
import type { RunId } from "../wire/schema";
import { DialogButton, type Opener } from "./Dialog";
import { CommandButton, CommandForm, Field, type Labelled } from "./forms";

/** A field of one line or, with `rows`, of several. It must be filled in unless it is `optional`. */
export function TextField({
  label,
  hint,
  optional,
  ...input
}: Labelled & ComponentProps<"input"> & ComponentProps<"textarea">): ReactNode {
  return (
    <Field label={label} hint={hint} optional={optional}>
      {input.rows ? (
        <textarea required={!optional} {...input} />
      ) : (
        <input required={!optional} autoCapitalize="off" {...input} />
      )}
    </Field>
  );
}

/** Values with their labels. A lone text is both. */
type Choices = Record<string, string> | (string | readonly [value: string, label: string])[];

function pairsOf(choices: Choices): (readonly [string, string])[] {
  if (!Array.isArray(choices)) return Object.entries(choices);
  return choices.map((choice) => (typeof choice === "string" ? [choice, choice] : choice));
}

type Picking<Value> = Omit<ComponentProps<"select">, "value" | "onChange"> & {
  choices: Choices;
  value?: Value;
  onChange?(value: NoInfer<Value>): void;
};

/** A select with no label in sight. */
export function Picker<Value extends string>({ choices, onChange, ...select }: Picking<Value>): ReactNode {
  return (
    <select {...select} onChange={({ target }) => onChange?.(target.value as Value)}>
      {pairsOf(choices).map(([value, label]) => (
        <option key={value} value={value}>
          {label}
        </option>
      ))}
    </select>
  );
}

export function Choice<Value extends string>({ label, hint, ...rest }: Labelled & Picking<Value>): ReactNode {
  return (
    <Field label={label} hint={hint}>
      <Picker {...rest} />
    </Field>
  );
}

/** Picks one parameter of the page's address. Those that it `clears` are taken out with each choice. */
export function Filter({ name, label, choices, clears }: Labelled & Filtering): ReactNode {
  const address = useAddress();
  const choose = (value: string): void =>
    address.replace({ [name]: value, ...(clears && { [clears]: null }) });
  return <Picker aria-label={label} choices={choices} value={address.get(name) ?? ""} onChange={choose} />;
}

type Filtering = { name: string; choices: Choices; clears?: string };

/** What a field whose `list` is this id offers. */
export function Suggestions({ id, values }: { id: string; values: string[] }): ReactNode {
  const options = [...new Set(values)].map((value) => <option key={value} value={value} />);
  return <datalist id={id}>{options}</datalist>;
}

export function Check({ label, ...input }: { label: string } & ComponentProps<"input">): ReactNode {
  return (
    <label className="check">
      <input type="checkbox" {...input} />
      {label}
    </label>
  );
}

/** Boxes under one label, whose values a form holds under one name. */
export function Checks({
  label,
  hint,
  name,
  choices,
  ticked,
}: Labelled & { name: string; choices: Choices; ticked(value: string): boolean | undefined }): ReactNode {
  return (
    <div className="field" role="group" aria-label={label}>
      <span>{label}</span>
      <div className="row wrap notes">
        {pairsOf(choices).map(([value, text]) => (
          <Check key={value} label={text} name={name} value={value} defaultChecked={ticked(value)} />
        ))}
      </div>
      {hint && <span className="muted small">{hint}</span>}
    </div>
  );
}

type FormOpener = Omit<Opener, "children"> & ComponentProps<typeof CommandForm>;

/** Opens a form that sends one command, and closes it once that is done. */
export function FormButton({ label, title, className, adds, onDone, ...form }: FormOpener): ReactNode {
  return (
    <DialogButton label={label} title={title} className={className} adds={adds}>
      {(close) => (
        <CommandForm
          {...form}
          onDone={(answer, entries) => {
            close();
            onDone?.(answer, entries);
          }}
        />
      )}
    </DialogButton>
  );
}

export function LinkButton({ to, label, look }: { to: string; label: string; look?: string }): ReactNode {
  return (
    <Link className={look ? `button ${look}` : "button"} href={to}>
      {label}
    </Link>
  );
}

/** With a `label`, it says that in place of its icon and “Stop”. */
export function StopButton({ run, label }: { run: RunId; label?: string }): ReactNode {
  return (
    <CommandButton className="danger" command={{ control: { target: { run }, action: "abort" } }}>
      {!label && <Square />}
      {label ?? words.stop}
    </CommandButton>
  );
}
