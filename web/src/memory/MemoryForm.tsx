import type { ReactNode } from "react";
import { Check, Choice, TextField } from "../design/fields";
import { CommandForm, type Entries } from "../design/forms";
import { messages } from "../i18n/messages";
import { words } from "../i18n/vocabulary";
import type { Command, Memory, MemoryKind, MemoryOrigin } from "../wire/schema";
import { OwnerField, ToldField } from "./audiences";
import { origins } from "./Found";

const t = messages({
  text: ["Text", "内容"],
  profile: ["In the profile, which the agent always has in mind", "放入档案，让智能体始终记着"],
  revising: [
    "The old text stays in its history, and is no longer recalled.",
    "旧内容会保留在历史中，但不再被回忆起。",
  ],
});

export const kinds: Record<MemoryKind, string> = messages({
  assertion: ["Fact", "事实"],
  experience: ["Experience", "经历"],
  know_how: ["Know-how", "诀窍"],
});

/** Adds a memory or, given one, corrects it. */
export function MemoryForm({ agent, memory }: { agent?: string | null; memory?: Memory }): ReactNode {
  const before = memory?.revisions[0]!.text;
  function command(entries: Entries): Command {
    const [text, until] = [entries.text("text"), entries.text("until")];
    // Left unsaid, a correction that does not fit would take the fact out of the profile without a word.
    const terms = {
      audience: entries.optional("audience"),
      until: until ? Date.parse(until) : null,
      profile: entries.ticked("profile"),
    };
    // A text area turns each CRLF into LF, which is no correction.
    const same = text === before?.replaceAll("\r\n", "\n");
    if (memory) return { revise_memory: { id: memory.id, text: same ? null : text, ...terms } };
    const [kind, origin] = [entries.text("kind") as MemoryKind, entries.text("origin") as MemoryOrigin];
    return { remember: { agent: entries.optional("agent"), memories: [{ text, kind, origin, ...terms }] } };
  }
  return (
    <CommandForm command={command}>
      <TextField label={t.text} hint={memory && t.revising} name="text" rows={4} defaultValue={before} />
      <Check label={t.profile} name="profile" defaultChecked={memory?.profile ?? true} />
      <div className="columns narrow">
        <ToldField revising={!!memory} />
        <TextField label={words.until} optional name="until" type="datetime-local" />
        {!memory && (
          <>
            <Choice label={words.kind} name="kind" choices={kinds} />
            <Choice label={words.origin} name="origin" choices={origins} />
            <OwnerField agent={agent} />
          </>
        )}
      </div>
    </CommandForm>
  );
}
