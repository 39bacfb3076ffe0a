import type { Setting } from "../wire/schema";

export interface Choices {
  enum?: unknown[];
  enumNames?: string[];
  oneOf?: { const?: unknown; title?: string }[];
  anyOf?: { const?: unknown; title?: string }[];
}

export interface Schema extends Choices {
  type?: string | string[];
  title?: string;
  description?: string;
  default?: unknown;
  minimum?: number;
  maximum?: number;
  items?: Choices;
  properties?: Record<string, Schema>;
  required?: string[];
  additionalProperties?: unknown;
}

/** The word that the host reads as "no value". A null would remove the override instead. */
export const NONE = "none";

export type Shape = {
  nullable: boolean;
  /** What the options are called, in their order. */
  titles?: string[];
} & (
  | { input: "choice" | "choices"; options: string[] }
  | { input: "number"; step: 1 | "any"; min?: number; max?: number }
  | { input: "switch" | "text" | "list" }
);

/** The input that a setting's schema calls for. */
export function shapeOf(setting: Pick<Setting, "schema">): Shape {
  const { type = [], enum: options, minimum: min, maximum: max, items } = setting.schema as Schema;
  const types = [type].flat();
  const nullable = types.includes("null") || !!options?.includes(null);
  if (options)
    return { nullable, input: "choice", options: options.filter((option) => option !== null).map(String) };
  if (types.includes("boolean")) return { nullable, input: "switch" };
  if (types.includes("array"))
    return items?.enum
      ? { nullable, input: "choices", options: items.enum.map(String) }
      : { nullable, input: "list" };
  if (types.includes("integer") || types.includes("number"))
    return { nullable, input: "number", step: types.includes("integer") ? 1 : "any", min, max };
  return { nullable, input: "text" };
}

/** The value to send for what the inputs of that shape hold. */
export function valueOf(shape: Shape, held: string[]): unknown {
  const text = held[0]?.trim() ?? "";
  if (shape.input === "choices") return held;
  if (shape.input === "switch") return held.length > 0;
  if (shape.input === "list")
    return text
      .split(",")
      .map((item) => item.trim())
      .filter(Boolean);
  if (text === "") return shape.nullable ? NONE : text;
  return shape.input === "number" ? Number(text) : text;
}

/** The browser's list has only one name for each zone, and may lack UTC. */
export function timeZones(...also: string[]): string[] {
  return [...new Set([...also, "UTC", ...Intl.supportedValuesOf("timeZone")])].toSorted();
}
