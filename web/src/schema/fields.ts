import { words } from "../i18n/vocabulary";
import { shapeOf, type Choices, type Schema, type Shape } from "../setup/shape";

export interface FormField {
  key: string;
  /** Its name in the form. */
  name: string;
  label: string;
  hint?: string;
  required: boolean;
  preset: unknown;
  /** The options of a choice are JSON texts. What no input can hold is typed as JSON. */
  shape: Shape | { input: "json" } | { input: "group"; fields: FormField[] };
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Whether fields can stand for this object, and lose nothing of the value that it has. */
export function hasFields(schema: unknown, value?: unknown): boolean {
  const { properties, additionalProperties } = schema as Schema;
  if (!properties || isRecord(additionalProperties)) return false;
  return value === undefined || (isRecord(value) && Object.keys(value).every((key) => key in properties));
}

/** MCP has three ways to name the options of a choice. */
function choiceOf(choices: Choices, input: "choice" | "choices"): Shape | undefined {
  const titled = choices.oneOf ?? choices.anyOf;
  const values = titled?.every((option) => "const" in option) ? titled.map((it) => it.const) : choices.enum;
  return (
    values && {
      input,
      // Nothing is chosen for the owner.
      nullable: true,
      options: values.map((value) => JSON.stringify(value)),
      titles: values.map(
        (value, index) => titled?.[index]?.title ?? choices.enumNames?.[index] ?? `${value}`,
      ),
    }
  );
}

function shapeFor(schema: Schema, name: string, required: boolean, preset: unknown): FormField["shape"] {
  const choice = schema.items ? choiceOf(schema.items, "choices") : choiceOf(schema, "choice");
  if (choice) return choice;
  if (required && hasFields(schema, preset))
    return { input: "group", fields: fieldsOf(schema, preset, `${name}/`) };
  if (schema.type === "boolean" && !required && preset === undefined)
    return choiceOf({ enum: [true, false], enumNames: [words.yes, words.no] }, "choice")!;
  if (!["string", "boolean", "number", "integer"].includes(schema.type as string)) return { input: "json" };
  return { ...shapeOf({ schema: { ...schema } }), nullable: !required };
}

/** The fields of an object's schema, which start with what `value` has or else with their defaults. */
export function fieldsOf(schema: unknown, value?: unknown, prefix = ""): FormField[] {
  const { properties = {}, required: listed = [] } = schema as Schema;
  return Object.entries(properties).map(([key, property]) => {
    const name = prefix + encodeURIComponent(key);
    const required = listed.includes(key) && property.default === undefined;
    const preset = isRecord(value) && key in value ? value[key] : property.default;
    const shape = shapeFor(property, name, required, preset);
    return { key, name, label: property.title ?? key, hint: property.description, required, preset, shape };
  });
}

type Held = (name: string) => string[];

function read({ name, shape, required, preset }: FormField, held: Held): unknown {
  const all = held(name);
  const text = all[0] ?? "";
  switch (shape.input) {
    case "group":
      return valuesOf(shape.fields, held);
    case "switch":
      return all.length > 0;
    case "choices":
      return all.length || required || preset ? all.map((option) => JSON.parse(option)) : undefined;
    case "text":
      return text || (preset === "" ? "" : undefined);
    case "number":
      return text ? Number(text) : undefined;
    default:
      return text.trim() ? JSON.parse(text) : undefined;
  }
}

/** A field that is left blank is left out, unless it began as the empty text. */
export function valuesOf(fields: FormField[], held: Held): Record<string, unknown> {
  const values = fields.map((field) => [field.key, read(field, held)]);
  return Object.fromEntries(values.filter(([, value]) => value !== undefined));
}
