import { parseObject } from "../../content/changes";
import { isRecord } from "../../schema/fields";
import type { Schema } from "../../setup/shape";
import type { Callable } from "../../wire/schema";

export const INPUT = "input";

export interface Condition {
  value: string;
  is?: unknown;
  not?: unknown;
  above?: number | null;
  below?: number | null;
}

export interface Step {
  id: string;
  call: string;
  args?: Record<string, unknown>;
  after?: string[];
  when?: Condition | null;
  at?: [number, number] | null;
}

/** A blueprint's file. A port is `input` or a node's id, and then fields, with dots between. */
export interface Blueprint {
  id: string;
  description?: string;
  input?: Schema | null;
  nodes: Step[];
  edges: { from: string; to: string }[];
  output?: string | null;
}

const texts = (value: unknown, ...keys: string[]): boolean =>
  isRecord(value) && keys.every((key) => typeof value[key] === "string");
const each = (list: unknown, holds: (item: never) => boolean): boolean =>
  Array.isArray(list) && (list as never[]).every(holds);

/** Nothing for a text that cannot be drawn. The build says what else is wrong with one. */
export function parse(text: string): Blueprint | undefined {
  const blueprint = { edges: [], ...parseObject(text) } as unknown as Blueprint;
  const isStep = (step: Step): boolean =>
    texts(step, "id", "call") &&
    each(step.after ?? [], (id) => typeof id === "string") &&
    each(step.at ?? [], Number.isFinite) &&
    (!step.when || texts(step.when, "value"));
  const drawable =
    texts({ ...blueprint, output: blueprint.output ?? "" }, "id", "output") &&
    each(blueprint.nodes, isStep) &&
    each(blueprint.edges, (edge) => texts(edge, "from", "to")) &&
    new Set([INPUT, ...blueprint.nodes.map(({ id }) => id)]).size > blueprint.nodes.length;
  return drawable ? blueprint : undefined;
}

export function nodeOf(port: string): string {
  return port.split(".", 1)[0]!;
}

function fieldsIn(id: string, schema: unknown): string[] {
  return Object.keys((schema as Schema | undefined)?.properties ?? {}).map((field) => `${id}.${field}`);
}

/** The ports of a node or of `input`: those that its schemas name, and any other that is in use. */
export function portsOf(
  { input, nodes, edges, output }: Blueprint,
  callables: Callable[],
  id: string,
): { takes: string[]; gives: string[] } {
  const callable = callables.find(({ name }) => name === nodes.find((step) => step.id === id)?.call);
  const own = (ports: (string | null | undefined)[]): string[] => [
    ...new Set(ports.filter((port) => port != null).filter((port) => nodeOf(port) === id)),
  ];
  const read = [...edges.map(({ from }) => from), ...nodes.map(({ when }) => when?.value), output];
  return {
    takes: own([...fieldsIn(id, callable?.input), ...edges.map(({ to }) => to)]),
    gives: own([id, ...fieldsIn(id, id === INPUT ? input : callable?.output), ...read]),
  };
}

export interface Link {
  kind: "value" | "when" | "after";
  from: string;
  /** An argument's port for a value, and otherwise a node. */
  to: string;
}

export function linksOf({ nodes, edges }: Blueprint): Link[] {
  return [
    ...edges.map((edge) => ({ ...edge, kind: "value" as const })),
    ...nodes.flatMap(({ id, when }) => (when ? { kind: "when" as const, from: when.value, to: id } : [])),
    ...nodes.flatMap(({ id, after = [] }) => after.map((from) => ({ kind: "after" as const, from, to: id }))),
  ];
}

/** Whether one node runs only after another has, or is that node. */
export function follows(blueprint: Blueprint, later: string, earlier: string): boolean {
  const [reached, links] = [new Set([earlier]), linksOf(blueprint)];
  for (const id of reached)
    for (const { from, to } of links) if (nodeOf(from) === id) reached.add(nodeOf(to));
  return reached.has(later);
}

export function withStep(blueprint: Blueprint, id: string, change: (step: Step) => Step): Blueprint {
  return { ...blueprint, nodes: blueprint.nodes.map((step) => (step.id === id ? change(step) : step)) };
}

export function added(blueprint: Blueprint, call: string): Blueprint {
  const { nodes } = blueprint;
  const stem = call.replaceAll(".", "_").slice(0, 60);
  let id = stem;
  for (let n = 2; id === INPUT || nodes.some((step) => step.id === id); n++) id = `${stem}${n}`;
  return { ...blueprint, nodes: [...nodes, { id, call }] };
}

/** The edge takes the place of whatever gave that argument before. */
export function connected(blueprint: Blueprint, from: string, to: string): Blueprint {
  const edges = [...blueprint.edges.filter((edge) => edge.to !== to), { from, to }];
  return withStep({ ...blueprint, edges }, nodeOf(to), (step) => ({
    ...step,
    args:
      step.args &&
      Object.fromEntries(Object.entries(step.args).filter(([key]) => `${step.id}.${key}` !== to)),
  }));
}

export function unlinked(blueprint: Blueprint, { kind, from, to }: Link): Blueprint {
  if (kind === "value")
    return { ...blueprint, edges: blueprint.edges.filter((edge) => edge.from !== from || edge.to !== to) };
  return withStep(blueprint, to, (step) =>
    kind === "when"
      ? { ...step, when: undefined }
      : { ...step, after: step.after?.filter((id) => id !== from) },
  );
}

export function removed(blueprint: Blueprint, id: string): Blueprint {
  const links = linksOf(blueprint).filter(({ from, to }) => nodeOf(from) === id || nodeOf(to) === id);
  const { nodes, output, ...rest } = links.reduce(unlinked, blueprint);
  return {
    ...rest,
    nodes: nodes.filter((step) => step.id !== id),
    output: output && nodeOf(output) !== id ? output : undefined,
  };
}

export function renamed(blueprint: Blueprint, old: string, id: string): Blueprint {
  const port = (name: string): string => (nodeOf(name) === old ? id + name.slice(old.length) : name);
  return {
    ...blueprint,
    nodes: blueprint.nodes.map((step) => ({
      ...step,
      id: port(step.id),
      after: step.after?.map(port),
      when: step.when && { ...step.when, value: port(step.when.value) },
    })),
    edges: blueprint.edges.map(({ from, to }) => ({ from: port(from), to: port(to) })),
    output: blueprint.output && port(blueprint.output),
  };
}

export const TESTS = { is: "=", not: "≠", above: ">", below: "<" } as const;

export function conditionText(when: Condition): string {
  const tests = Object.entries(TESTS).flatMap(([test, sign]) => {
    const operand = when[test as keyof typeof TESTS];
    return operand == null ? [] : `${sign} ${JSON.stringify(operand)}`;
  });
  return `${when.value} ${tests.join(", ")}`.trim();
}
