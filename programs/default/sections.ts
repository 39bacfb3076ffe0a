// What the model is told of its agent and its place.
import type { Context, Situation } from "abide";
import { type Mind, notesOf, start } from "./mind";

/** A part of what the model is told. A note repeats only the lines that have changed. */
export interface Section {
  title: string;
  lines: [key: string, text: string][];
}

/** What the list of skills may add to a prompt. */
const SKILL_BYTES = 4200;
export const NOTES = "Instructions of the workspace";
export const WHOLE = "all of it";

export function sections(mind: Mind, situation: Situation, catalogue: string[]): Section[] {
  const { context, progress } = mind;
  const { agent, concerns, others, servers, skills } = context;
  const whole = (title: string, text: string | null): Section => ({ title, lines: text ? [[WHOLE, text]] : [] });
  const named = (key: string, names: string[], line: (list: string) => string): Section["lines"] => (names.length > 0 ? [[key, line(names.join(", "))]] : []);
  const [path, ...files] = progress.listing ? progress.listing.trimEnd().split("\n") : [];
  // A small model takes an id for a file's name.
  const small = context.model?.nativeTools === false;
  const reaches = catalogue.length > 0;
  const reach: Section["lines"] = [
    ...named("commands", situation.unusable.includes("exec") ? [] : ["the workspace", "$HOME", "$TMPDIR", ...situation.commands.writable], (folders) => commands(situation, folders)),
    ...named("the catalogue", catalogue, (names) => `More tools, for describe and call_tool: ${names}.`),
    ...named("MCP servers", reaches ? servers : [], (names) => `These MCP servers have tools in the catalogue: ${names}. Describe a server, or search, to find them.`),
    ...named("other minds", reaches ? others.slice(0, 50) : [], (names) => `Other minds, for signal and delegate: ${names}.`),
  ];
  return [
    { title: "Your reach", lines: reach },
    { title: "Where you are", lines: [["the time zone", `The time zone is ${situation.timeZone}.`], ["the chat", audience(context, situation)]] },
    { title: "Skills. When one fits the work, describe it first, and follow its guide", lines: reaches ? listed(skills) : [] },
    whole("Standing instructions", agent.instructions),
    whole(NOTES, notesOf(mind).text),
    { title: "Your concerns", lines: concerns.map(({ id, text }) => [id, `- ${id}: ${text}`]) },
    { title: "Workspace", lines: path === undefined ? [] : [["the folder", `Paths are relative to ${path}`], ...(files.length > 0 ? files : ["(no files)"]).map((file): [string, string] => [file, file])] },
    { title: "Profile: what you know and must keep to, oldest first", lines: (situation.profile ?? []).map(({ id, text }) => (small ? [text, `- ${text}`] : [id, `- ${text} (${id})`])) },
  ];
}

function audience({ guests, model }: Context, { chat, delegated, owner }: Situation): string {
  if (delegated) return "You work for another mind, which is given your last reply.";
  const place = chat === null ? "a terminal or a browser" : `a ${chat.group ? "group" : "private"} chat on ${chat.service}`;
  const links = chat === null && model?.nativeTools !== false ? " To give a file, link its path: [name](path)." : "";
  if (owner) return `You speak with your owner, in ${place}.${links}`;
  const who = guests.length > 0 ? ` These people speak here, and are not your owner: ${guests.join(", ")}.` : "";
  return `You are in ${place}.${who}${chat?.group ? " Others' messages have their [name] on a line before them; your owner's have none." : ""}`;
}

function commands({ commands: { network, readable, lacks } }: Situation, writable: string): string {
  const reach = network === null ? "no network" : `the network only with \`network\`${network === "ask" ? ", which asks the owner" : ""}`;
  return `Commands can change only ${writable}, and also read ${["the system's programs", ...readable].join(", ")}. They have ${reach}.${lacks === null ? "" : ` ${lacks}`}`;
}

/** As much of each description as the room allows: all of it, its start, or none. */
function listed(skills: Context["skills"]): Section["lines"] {
  const bytes = (text: string): number => encodeURI(text).replace(/%../g, "x").length;
  const left = SKILL_BYTES - bytes(skills.map(({ name }) => `- ${name}: …\n`).join(""));
  for (let each = 1024; each >= 40; each = Math.floor(each * 0.7)) {
    const starts = skills.map(({ description }) => description.replace(/\s+/g, " ")).map((text) => (text.length > each ? `${start(text, each)}…` : text));
    if (bytes(starts.join("")) <= left) return skills.map(({ name }, index) => [name, `- ${name}: ${starts[index]}`]);
  }
  let used = 0;
  const names = skills.map(({ name }) => name).filter((name) => (used += bytes(name) + 2) <= SKILL_BYTES);
  return [[WHOLE, `${names.join(", ")}${names.length < skills.length ? `, and ${skills.length - names.length} more` : ""}. Search with describe to see what they are for.`]];
}
