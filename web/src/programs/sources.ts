import { ask } from "../wire/host";
import type { ProgramSource } from "../wire/schema";

export const MAIN = "main";
/** The library's name for the program that an agent has until it adopts one. */
export const DEFAULT = "default";
export const NEW_BLUEPRINT = "blueprint";

export function isBlueprint(path: string): boolean {
  return path.toLowerCase().endsWith(".blueprint.json");
}

/** The library lists each file under a line `=== PATH`. */
function listed(text: string): Record<string, string> {
  const files = text.split(/^=== /m).slice(1);
  return Object.fromEntries(
    files.map((file) => [file.split("\n", 1)[0], file.slice(file.indexOf("\n") + 1)]),
  );
}

/** An example is one file, or a folder. Its entry comes first. */
export function examplesIn(text: string): Record<string, ProgramSource> {
  const examples: Record<string, ProgramSource> = {};
  for (const [path, content] of Object.entries(listed(text))) {
    const file = path.slice(path.indexOf("/") + 1);
    (examples[path.split("/")[0]!] ??= { entry: file, files: {} }).files[file] = content;
  }
  return examples;
}

const BLANK_BLUEPRINT = {
  id: "flow",
  description: "",
  input: { type: "object", properties: { text: { type: "string" } }, required: ["text"] },
  nodes: [],
  edges: [],
};

/** `origin` is an artifact, `default`, `blueprint`, or an example's name. */
export async function sourceOf(agent: string, origin: string): Promise<ProgramSource> {
  if (origin === NEW_BLUEPRINT) {
    const entry = "flow.blueprint.json";
    return { entry, files: { [entry]: JSON.stringify(BLANK_BLUEPRINT, null, 2) } };
  }
  if (origin === DEFAULT) {
    const files = listed((await ask({ library: { agent, topic: "source", name: DEFAULT } })).text);
    return { entry: Object.keys(files)[0]!, files };
  }
  const example = examplesIn((await ask({ library: { agent, topic: "examples" } })).text)[origin];
  return example ?? (await ask({ artifact: { agent, artifact: origin } })).source;
}
