// Works through the notes of the interface's versions, in order. The host gives them, and checks each mark.
import type { Context, Continuation, Host } from "abide";
import { ask, done, fail, forge, offer, resultOf, tool, waiting } from "./forge.ts";

interface Item {
  program: string;
  version: number;
  note: { id: string; text: string; optional: boolean; deprecates: { member: string; replacement: string } | null };
}

interface Terms {
  items: Item[];
  suites: string[] | null;
  interface: number;
  review?: boolean;
}

/** Saved for the run. */
interface Place {
  index: number;
  source: string;
  /** The state that is being recorded, or was last. */
  mark: string;
  /** How often the host has refused to call it verified. */
  refused: number;
  flaw: string;
}

const MAX_REFUSALS = 2;

export default function step(context: Context, host: Host): Continuation {
  const place = host.state<Place>("run", "place") ?? { index: 0, source: "", mark: "", refused: 0, flaw: "" };
  const continuation = waiting(context) ?? decide(context, host, place);
  return { ...continuation, state: [...(continuation.state ?? []), { scope: "run", key: "place", value: place }] };
}

function decide(context: Context, host: Host, place: Place): Continuation {
  const { items, suites, interface: latest, review } = host.settings<Terms>();
  const { key, reply, output, failure } = resultOf(context) ?? {};
  const settled = key === "mark" && output?.text === "true";
  if (settled) Object.assign(place, { index: place.index + 1, source: "", mark: "", refused: 0, flaw: "" });
  const item = items[place.index];
  if (!item) return done(`${context.agent.name} is at version ${latest} of the interface.`);

  const { program, version, note } = item;
  const about = `${note.id} of version ${version}`;
  const mark = (state: string): Continuation => {
    place.mark = state;
    return tool(`${about}: ${state.replace("_", " ")}.`, "mark", "mark_item", { program, version, item: note.id, state });
  };
  const read = (): Continuation => tool(`Reading ${program} for ${about}.`, "source", "library", { topic: "source", name: program });
  const instead = note.deprecates && `\`${note.deprecates.member}\` is deprecated. Its replacement is \`${note.deprecates.replacement}\`.`;
  const told = `# The note from Abide's release\n${[note.text, instead].filter(Boolean).join("\n")}`;

  if (key === "mark" && place.mark === "blocked") return fail(`${about} is blocked, and the program stays as it is. ${place.flaw}`);
  if (key === "mark" && failure) {
    Object.assign(place, { refused: place.refused + 1, flaw: failure.message });
    return place.refused > MAX_REFUSALS ? mark("blocked") : read();
  }
  if (key === "source") {
    if (!output) return fail(failure?.message ?? "Its source cannot be read.");
    place.source = output.text;
    if (place.refused > 0 || (note.deprecates && !note.optional)) return mark("to_change");
    const choices = note.optional ? "SATISFIED if it already does this, CHANGE if it should, or DECLINE if this agent has no use for it" : "SATISFIED if it needs no change, or else CHANGE";
    const text = `${told}\n\n# The program\n${place.source}`;
    return ask(`Weighing ${about}.`, { key: "weigh", model: { instructions: `Say what a note means for a program, in one word: ${choices}.`, blocks: [{ text }], purpose: "aside" } });
  }
  if (key === "weigh") {
    if (!reply) return fail(failure?.message ?? "The model gave no reply.");
    const word = reply.text.match(/SATISFIED|CHANGE|DECLINE/i)?.[0].toUpperCase();
    return mark(word === "SATISFIED" ? "satisfied" : word === "DECLINE" && note.optional ? "declined" : "to_change");
  }
  if (place.mark !== "to_change") return read();

  const brief = `Adapt this program to one note, and change nothing else. Keep its state as it is declared.\n\n${told}\n${place.flaw}`;
  const order = { brief, base: program, name: program, thinks: program === "main" || program === "learner", suites, review };
  const progress = forge(context, host, order, place.source, `draft ${place.index} ${place.refused}`);
  if ("going" in progress) return progress.going;
  if (!review) return mark("verified");
  const { name } = context.agent;
  return done(offer(name, progress.artifact) + (place.index + 1 < items.length ? " Then migrate again, for the rest." : ""));
}
