import type { ReactNode } from "react";
import { CommandForm, Field, Options, type Entries } from "../design/forms";
import { messages } from "../i18n/messages";
import { words } from "../i18n/vocabulary";
import type { Memory, MemoryKind, MemoryOrigin } from "../wire/schema";
import { OwnerField, ToldField } from "./audiences";

const t = messages({
  text: ["Text", "内容"],
  origin: ["Origin", "来源性质"],
  until: ["Holds until", "有效期至"],
  profile: ["In the profile, and so in every prompt", "放入档案，即出现在每次提示词中"],
  revising: [
    "The old text stays in its history, and is no longer recalled.",
    "旧内容会保留在历史中，但不再被回忆起。",
  ],
});

export const kinds: Record<MemoryKind, string> = messages({
  assertion: ["Assertion", "断言"],
  experience: ["Experience", "经历"],
  know_how: ["Know-how", "诀窍"],
});
export const origins: Record<MemoryOrigin, string> = messages({
  real: ["Real", "真实"],
  fictional: ["Fictional", "虚构"],
  simulated: ["Simulated", "模拟"],
});

function untilOf(entries: Entries): number | null {
  return entries.text("until") ? Date.parse(entries.text("until")) : null;
}

function Terms({ revising }: { revising?: boolean }): ReactNode {
  return (
    <>
      <ToldField revising={revising} />
      <Field label={t.until} optional>
        <input name="until" type="datetime-local" />
      </Field>
    </>
  );
}

function ProfileBox({ on }: { on: boolean }): ReactNode {
  return (
    <label className="check">
      <input name="profile" type="checkbox" defaultChecked={on} />
      {t.profile}
    </label>
  );
}

export function RememberForm({
  agent,
  profile,
  onDone,
}: {
  agent: string | null;
  profile: boolean;
  onDone(): void;
}): ReactNode {
  return (
    <CommandForm
      onDone={onDone}
      command={(entries) => ({
        remember: {
          agent: entries.optional("agent"),
          memories: [
            {
              text: entries.text("text"),
              kind: entries.text("kind") as MemoryKind,
              origin: entries.text("origin") as MemoryOrigin,
              audience: entries.text("audience"),
              until: untilOf(entries),
              profile: !!entries.text("profile"),
            },
          ],
        },
      })}
    >
      <Field label={t.text}>
        <textarea name="text" rows={4} required />
      </Field>
      <div className="columns narrow">
        <Field label={words.kind}>
          <select name="kind">
            <Options labels={kinds} />
          </select>
        </Field>
        <Field label={t.origin}>
          <select name="origin">
            <Options labels={origins} />
          </select>
        </Field>
        <Terms />
        <OwnerField agent={agent} />
      </div>
      <ProfileBox on={profile} />
    </CommandForm>
  );
}

export function ReviseForm({ memory, onDone }: { memory: Memory; onDone(): void }): ReactNode {
  const { text } = memory.revisions[0]!;
  return (
    <CommandForm
      onDone={onDone}
      command={(entries) => ({
        revise_memory: {
          id: memory.id,
          // A text area turns each CRLF into LF, which is no correction.
          text: entries.text("text") === text.replaceAll("\r\n", "\n") ? null : entries.text("text"),
          audience: entries.optional("audience"),
          until: untilOf(entries),
          // Left unsaid, a correction that does not fit would take the fact out of the profile without a word.
          profile: !!entries.text("profile"),
        },
      })}
    >
      <Field label={t.text} hint={t.revising}>
        <textarea name="text" rows={4} required defaultValue={text} />
      </Field>
      <div className="columns narrow">
        <Terms revising />
      </div>
      <ProfileBox on={memory.profile} />
    </CommandForm>
  );
}
