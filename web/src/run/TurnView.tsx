import { memo, useDeferredValue, type ReactNode } from "react";
import { InspectLink } from "../content/Inspector";
import { Markdown } from "../content/Markdown";
import { Said, StoredAudio } from "../content/Media";
import { mentioned } from "../content/mentions";
import { Badge, Callout, later, Spinner } from "../design/feedback";
import { Aside } from "../design/lists";
import { count, duration, money } from "../i18n/format";
import { messages } from "../i18n/messages";
import { completions, words } from "../i18n/vocabulary";
import { endings } from "../runs/RunTable";
import { useDraft } from "../wire/drafts";
import type { Rounds } from "../wire/rounds";
import type { Note, Prelude, Turn } from "../wire/schema";
import { CallView } from "./CallView";
import { NoteView } from "./NoteView";
import { reached } from "./reached";
import "./run.css";

const t = messages({
  thought: ["Reasoning", "思考过程"],
  waiting: ["Waiting for the model…", "等待模型…"],
  prompt: ["Prompt", "提示词"],
  compaction: ["Summary of earlier turns", "早先轮次的摘要"],
  aside: ["Aside", "旁路调用"],
  truncated: ["Cut off at the output cap", "达到输出上限而截断"],
  refused: ["The provider declined", "提供商拒绝回答"],
  partial: ["Stopped part-way", "中途停止"],
  unpriced: ["price unknown", "价格未知"],
  noUsage: ["usage unknown", "用量未知"],
  cache: (read: string, written: string) => [
    `Cache: ${read} read, ${written} written`,
    `缓存：读取 ${read}，写入 ${written}`,
  ],
  cached: (n: string) => [`${n} cached`, `缓存 ${n}`],
  first: (time: string) => [`First output after ${time}`, `首次输出用时 ${time}`],
});

const ServerQuestions = later(() => import("../tools/ServerQuestions"), null);

const lineOf = (note: Note): number => (Object.values(note)[0] as { at: number }).at;

const isRetry = (note: Note): boolean => "refused" in note && note.refused.retry_at != null;
const isDelay = (note: Note): boolean => isRetry(note) || ("remark" in note && note.remark.waiting);
/** In a chat, a run that ends badly says so once, at its end. */
const isToldAtEnd = (note: Note): boolean =>
  ("refused" in note && !isRetry(note)) ||
  ("controlled" in note &&
    note.controlled.by === "person" &&
    ["abort", "interrupt"].includes(note.controlled.action));

/** Calls and notes, in the order of the ledger. */
export function Events({ calls, notes, folded }: Prelude & { folded: boolean }): ReactNode {
  const asking = notes.flatMap((note) =>
    "waiting" in note && note.waiting.answered == null ? note.waiting.operation : [],
  );
  const ofCalls = calls.map((call) => {
    const asks = asking.includes(call.operation);
    return [
      call.at,
      <CallView key={call.operation} call={reached(call)} folded={folded} asking={asks} />,
    ] as const;
  });
  const ofNotes = notes.map((note, index) => {
    const view = !(folded && isToldAtEnd(note)) && <NoteView key={index} note={note} among={notes} />;
    return [lineOf(note), view] as const;
  });
  return [...ofCalls, ...ofNotes].sort(([a], [b]) => a - b).map(([, view]) => view);
}

export const TurnBody = memo(function TurnBody({ turn, folded }: { turn: Turn; folded: boolean }): ReactNode {
  const live = turn.returned == null;
  const draft = useDeferredValue(useDraft(turn.operation));
  const said = live ? draft?.said : turn.said;
  const thought = live ? draft?.thought : turn.thought;
  const waiting = turn.calls.filter(({ outcome }) => outcome === "waiting");
  // They came before the words of the attempt that succeeded. A chat has only those that are still news.
  const retry = turn.notes.findLast(isRetry);
  const isNews = (note: Note): boolean => live && !said && !thought && (note === retry || !isRetry(note));
  const delays = turn.notes.filter((note) => isDelay(note) && (!folded || isNews(note)));
  return (
    <>
      <Events calls={[]} notes={delays} folded />
      {thought && (
        <Aside className="aside" title={t.thought}>
          <p className="prose">{thought}</p>
        </Aside>
      )}
      {said &&
        (turn.purpose === "reply" || turn.purpose === "transcript" ? (
          <Markdown text={said} />
        ) : turn.purpose === "speech" ? (
          mentioned(said, "audio").map((locator) => <StoredAudio key={locator} locator={locator} />)
        ) : (
          <Aside className="aside" title={t[turn.purpose]}>
            <Markdown text={said} />
          </Aside>
        ))}
      {live && !said && turn.timing === "measured" && (
        <p className="row muted">
          <Spinner />
          {t.waiting}
        </p>
      )}
      {turn.stopped && turn.stopped !== "complete" && (
        <div>
          <Badge tone="warn">{t[turn.stopped]}</Badge>
        </div>
      )}
      <Events calls={turn.calls} notes={turn.notes.filter((note) => !isDelay(note))} folded={folded} />
      {waiting.length > 0 && <ServerQuestions tools={waiting.map((call) => reached(call).tool)} />}
    </>
  );
});

export const TurnCard = memo(function TurnCard({ turn }: { turn: Turn }): ReactNode {
  const { used } = turn;
  // A call that the provider rejected has no charge, which is not an unknown one.
  const charged = turn.stopped != null || turn.estimated;
  return (
    <article className="card turn" aria-label={words.turn(turn.number)}>
      <header className="row wrap small muted">
        <strong>{words.turn(turn.number)}</strong>
        <span className="grow">
          {turn.model ?? words.unknown}
          {turn.answered_by && turn.answered_by !== turn.model && ` (${turn.answered_by})`}
        </span>
        {used && (
          <span title={t.cache(count(used.cached), count(used.cache_write))}>
            {words.split(count(used.input), count(used.output))}
            {used.cached != null && ` · ${t.cached(count(used.cached))}`}
          </span>
        )}
        {used && turn.timing === "measured" && (
          <span title={t.first(duration(used.first_us))}>{duration(used.took_us)}</span>
        )}
        {charged && !used && <span>{t.noUsage}</span>}
        {charged && (
          <span>
            {turn.spent == null ? t.unpriced : money(turn.spent)}
            {turn.estimated && ` (${words.estimate})`}
          </span>
        )}
        {turn.operation && <InspectLink label={t.prompt} kind="prompt" id={turn.operation} />}
      </header>
      <div className="stack">
        <TurnBody turn={turn} folded={false} />
      </div>
    </article>
  );
});

/** A run's reply, unless a turn already shows it. */
export function Reply({ rounds: { turns, last }, text }: { rounds: Rounds; text: string }): ReactNode {
  if ([...turns.values()].some((turn) => turn.said?.trim() === text.trim())) return null;
  return turns.get(last)?.purpose === "transcript" ? <Said text={text} /> : <Markdown text={text} />;
}

/** The reply, and why the run did not end as done. Only a chat has an `action`, and no note that says the same. */
export function Ending({ rounds, action }: { rounds: Rounds; action?: ReactNode }): ReactNode {
  const { closing, turns, last } = rounds;
  const noted =
    action === undefined &&
    turns
      .get(last)
      ?.notes.some((note) => "refused" in note && note.refused.error.message === closing?.reason);
  if (!closing) return null;
  const { completion, reason, reply, remedy } = closing;
  const plainStop = completion === "stopped" && reason === "Stopped by the owner.";
  const why = !noted && { text: plainStop ? null : reason, remedy: "lift" in Object(remedy) ? null : remedy };
  return (
    <>
      {reply && <Reply rounds={rounds} text={reply} />}
      {completion !== "done" && (
        <Callout tone={endings[completion]} title={completions[completion]} {...why} action={action} />
      )}
    </>
  );
}
