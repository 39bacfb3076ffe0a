import type { ReactNode } from "react";
import { CommandButton } from "../design/commands";
import { EditButton } from "../design/Editing";
import { Badge, Callout, Loaded } from "../design/feedback";
import { Page, Panel } from "../design/layout";
import { Facts } from "../design/lists";
import { messages } from "../i18n/messages";
import { titles } from "../i18n/titles";
import { words } from "../i18n/vocabulary";
import { useAddress } from "../shell/address";
import { useReading } from "../wire/readings";
import type { Corpus, Memory, MemoryRevision } from "../wire/schema";
import { ForgetButton } from "./Forget";
import { HistoryLink, Notes, Passage } from "./Found";
import { kinds, MemoryForm } from "./MemoryForm";
import { SourceLink } from "./SourceLink";

const t = messages({
  profile: ["In the profile", "在档案中"],
  confirm: ["It still holds", "仍然成立"],
  doubt: ["Something that it rests on has been corrected or erased.", "它所依据的某项内容已被更正或清除。"],
  forgetting: [
    "Every revision of this memory is erased, with each copy of its text in conversations and providers.",
    "这条记忆的所有修订都会被清除，对话和检索源中的副本也一样。",
  ],
  now: ["As it stands", "当前内容"],
  writer: ["Written by", "写入者"],
  marked: ["After reading outside text", "写于读取外部文本之后"],
});

/** For a row of a list, a hit, or the memory's own page. */
export function Actions({ id, corpus, after }: { id: string; corpus: Corpus; after?: string }): ReactNode {
  const here = useAddress().with({});
  return (
    <div className="row">
      {corpus === "memory" && (
        <EditButton label={words.correct} thing={{ kept: id }}>
          <Correction id={id} />
        </EditButton>
      )}
      <ForgetButton id={id} consequence={t.forgetting} after={after ?? here} />
    </div>
  );
}

function Correction({ id }: { id: string }): ReactNode {
  const reading = useReading({ memory: { id } });
  // An answer that was kept from earlier could be older than the revision that guards the form.
  const data = reading.isFetchedAfterMount ? reading.data : undefined;
  return <Loaded reading={{ ...reading, data }}>{(memory) => <MemoryForm memory={memory} />}</Loaded>;
}

function Doubt({ memory: { id, review } }: { memory: Memory }): ReactNode {
  const confirm = <CommandButton label={t.confirm} command={{ revise_memory: { id } }} />;
  return review && <Callout tone="warn" text={t.doubt} action={confirm} />;
}

export function MemoryRow({ memory }: { memory: Memory }): ReactNode {
  const latest = memory.revisions[0]!;
  return (
    <article className="stack tight">
      <Passage speaker={memory.speaker} text={latest.text} />
      <Doubt memory={memory} />
      <Notes of={{ ...memory, ...latest }} actions={<Actions id={memory.id} corpus={memory.corpus} />}>
        {memory.profile && <Badge tone="accent">{t.profile}</Badge>}
        <HistoryLink id={memory.id} />
      </Notes>
    </article>
  );
}

export function OneMemory({ id }: { id: string }): ReactNode {
  const reading = useReading({ memory: { id } });
  const known = reading.data;
  return (
    <Page
      title={known ? kinds[known.kind] : titles.memory}
      about={known && [known.profile && t.profile, known.name].filter(Boolean).join(" · ")}
      actions={known && <Actions id={known.id} corpus={known.corpus} after="/memory" />}
      reading={reading}
    >
      {known && <Doubt memory={known} />}
      {known?.revisions.map((it, place) => (
        <Panel key={it.revision} title={place ? words.revision(it.revision) : t.now}>
          <Revision memory={known} revision={it} />
        </Panel>
      ))}
    </Page>
  );
}

function Revision({ memory, revision }: { memory: Memory; revision: MemoryRevision }): ReactNode {
  const { text, run, marked, evidence } = revision;
  const sources = evidence.map((id) => (
    <p key={id}>
      <SourceLink id={id} />
    </p>
  ));
  return (
    <>
      <p className="prose">{memory.speaker ? `${memory.speaker}: ${text}` : text}</p>
      <Notes of={{ ...memory, ...revision }}>{marked && <Badge tone="warn">{t.marked}</Badge>}</Notes>
      <Facts
        rows={{
          [t.writer]: run ? <SourceLink id={run} /> : words.person,
          [words.evidence]: sources.length ? sources : words.none,
        }}
      />
    </>
  );
}
