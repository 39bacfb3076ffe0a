import { shapeOf, valueOf, type Shape } from "../setup/shape";

interface Choices {
  enum?: string[];
  enumNames?: string[];
  oneOf?: { const: string; title?: string }[];
  anyOf?: { const: string; title?: string }[];
}

interface Property extends Choices {
  title?: string;
  description?: string;
  default?: unknown;
  items?: Choices;
}

export interface FormField {
  name: string;
  label: string;
  hint?: string;
  required: boolean;
  preset: unknown;
  shape: Shape;
}

/** The fields of a server's question. The protocol has three ways to name the options of a choice. */
export function fieldsOf(form: unknown): FormField[] {
  const { properties = {}, required = [] } = form as {
    properties?: Record<string, Property>;
    required?: string[];
  };
  return Object.entries(properties).map(([name, property]) => {
    const choices = property.items ?? property;
    const titled = choices.oneOf ?? choices.anyOf;
    const options = titled?.map((option) => option.const) ?? choices.enum;
    const schema = property.items
      ? { ...property, items: { enum: options } }
      : { ...property, enum: options };
    const needed = required.includes(name) && property.default === undefined;
    return {
      name,
      label: property.title ?? name,
      hint: property.description,
      required: needed,
      preset: property.default,
      shape: {
        ...shapeOf({ schema }),
        // Nothing is chosen for the owner.
        nullable: !needed || options !== undefined,
        titles: titled?.map((option) => option.title ?? option.const) ?? choices.enumNames,
      },
    };
  });
}

/** A field that is left blank is left out. */
export function replyOf(fields: FormField[], held: (name: string) => string[]): Record<string, unknown> {
  const given = fields.filter(({ name }) => held(name)[0]?.trim() !== "");
  return Object.fromEntries(given.map(({ name, shape }) => [name, valueOf(shape, held(name))]));
}
