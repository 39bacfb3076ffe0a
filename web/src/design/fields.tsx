import {
  cloneElement,
  useId,
  type ChangeEvent,
  type ComponentProps,
  type ReactElement,
  type ReactNode,
} from "react";
import { words } from "../i18n/vocabulary";
import { useAddress } from "../shell/address";

type Labelled = { label: string; hint?: string; optional?: boolean };
type Control = ReactElement<{ id?: string; "aria-describedby"?: string }>;

export function Field({ label, hint, optional, children }: Labelled & { children: Control }): ReactNode {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>
        {label}
        {optional && <span className="muted"> ({words.optional})</span>}
      </label>
      {cloneElement(children, { id, "aria-describedby": hint && `${id}-hint` })}
      {hint && (
        <span id={`${id}-hint`} className="muted small">
          {hint}
        </span>
      )}
    </div>
  );
}

/** A field whose entry, label and hint go by one key of a table of messages. The hint's key ends in `Hint`. */
export function named<Key extends string>(
  table: Record<NoInfer<Key>, string>,
  name: Key,
): Labelled & { name: Key } {
  return { name, label: table[name], hint: (table as Record<string, string>)[`${name}Hint`] };
}

interface Typing extends Labelled {
  onValue?(text: string): void;
  /** What is wrong with a text. Its form is not sent while anything is. */
  fault?(text: string): string | false;
}

export type TextProps = Typing & ComponentProps<"input"> & ComponentProps<"textarea">;

/** A field of one line or, with `rows`, of several. It must be filled in unless it is `optional`. */
export function TextField({ label, hint, optional, onValue, fault, ...input }: TextProps): ReactNode {
  const changed = ({ target }: ChangeEvent<HTMLInputElement | HTMLTextAreaElement>): void => {
    onValue?.(target.value);
    target.setCustomValidity(fault?.(target.value) || "");
  };
  const own = { required: !optional, onChange: changed, ...input };
  return (
    <Field label={label} hint={hint} optional={optional}>
      {input.rows ? <textarea {...own} /> : <input autoCapitalize="off" {...own} />}
    </Field>
  );
}

/** The properties of a text field for what the browser must neither correct nor remember. */
export const VERBATIM = { autoComplete: "off", autoCapitalize: "off", spellCheck: false };
/** Those of one for code. */
export const CODE = { ...VERBATIM, className: "mono" };
/** Those of one for a sum of money, which may be left blank. */
export const DOLLARS = { type: "number", min: 0, step: "any", required: false };

export function SearchBox({ label, onValue, value }: Typing & { value: string }): ReactNode {
  return (
    <input
      className="lead"
      type="search"
      aria-label={label}
      placeholder={label}
      value={value}
      onChange={({ target }) => onValue?.(target.value)}
    />
  );
}

/** Holds the parameter `search` of the page's address. */
export function PageSearch({ label, clears }: Labelled & Pick<Filtering, "clears">): ReactNode {
  const address = useAddress();
  const choose = (search: string): void => address.replace({ search, ...(clears && { [clears]: null }) });
  return <SearchBox label={label} value={address.get("search") ?? ""} onValue={choose} />;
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

type Ticking = { label: string; hint?: string; onValue?(ticked: boolean): void } & ComponentProps<"input">;

export function Check({ label, hint, onValue, ...input }: Ticking): ReactNode {
  return (
    <div>
      <label className="check">
        <input type="checkbox" {...input} onChange={({ target }) => onValue?.(target.checked)} />
        {label}
      </label>
      {hint && <p className="muted small">{hint}</p>}
    </div>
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
