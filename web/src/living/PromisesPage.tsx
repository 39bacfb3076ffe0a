import { CircleCheck, CircleDashed, CircleSlash, Handshake } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { DialogButton } from "../design/Dialog";
import { Badge, Empty, Loaded, When, type Tone } from "../design/feedback";
import { CommandForm, ConfirmButton, Field } from "../design/forms";
import { Card, Page } from "../design/layout";
import { moment, shortId } from "../i18n/format";
import { messages } from "../i18n/messages";
import { titles } from "../i18n/titles";
import { words } from "../i18n/vocabulary";
import { useReading } from "../wire/readings";
import type { Concern, Duty, Episode, EpisodeState, Responsibility } from "../wire/schema";
import { Question } from "./Question";
import "./living.css";

const t = messages({
  about: [
    "What the agent has taken on. A promise is kept only when the ledger records the fact.",
    "智能体承担的事项。只有账本记下了事实，承诺才算兑现。",
  ],
  open: ["Open promises", "未完成的承诺"],
  closed: ["Closed lately", "最近结束的承诺"],
  concerns: ["Kept in mind", "记挂的事"],
  empty: ["Nothing is owed to you", "没有待兑现的承诺"],
  hint: [
    "Ask for something that takes time, such as “remind me in ten minutes”. It stays here until it has happened.",
    "提出一件需要时间的事，例如“十分钟后提醒我”。它会留在这里，直到真正完成。",
  ],
  noConcerns: [
    "What the agent means to keep thinking about, across conversations, will be listed here.",
    "智能体打算跨对话持续思考的事会显示在这里。",
  ],
  withdraw: ["Withdraw", "撤回"],
  withdrawing: [
    "The agent gives this up, and its alarms are removed. It does not count as done.",
    "智能体将放弃此事，相关闹钟会被移除。这不算完成。",
  ],
  reason: ["Reason", "原因"],
  because: ["Reason:", "原因："],
  drop: ["Drop", "放下"],
  dropping: ["The agent stops keeping this in mind.", "智能体将不再记挂此事。"],
  waiting: ["still open", "尚未完成"],
  unkept: ["not kept here", "未在此兑现"],
  opened: [(at: string) => `Opened ${at}`, (at: string) => `开始于 ${at}`],
  lapses: [(at: string) => `Lapses ${at}`, (at: string) => `${at} 失效`],
  ended: [(at: string) => `Closed ${at}`, (at: string) => `结束于 ${at}`],
  from: [(id: string) => `From ${id}`, (id: string) => `来自 ${id}`],
  revisit: ["Thinks about it again:", "再次思考的时间："],
  kept: [(seq: number) => `closed by line ${seq}`, (seq: number) => `由第 ${seq} 行了结`],
  withdrawn: [(seq: number) => `withdrawn at line ${seq}`, (seq: number) => `在第 ${seq} 行撤回`],
});

const states: Record<EpisodeState, string> = messages({
  open: ["Open", "进行中"],
  done: ["Done", "完成"],
  withdrawn: ["Withdrawn", "已撤回"],
  lapsed: ["Lapsed", "已失效"],
  handed_over: ["Handed over", "已移交"],
});
const tones: Partial<Record<EpisodeState, Tone>> = { done: "good", lapsed: "warn" };
const duties: Record<Duty, string> = messages({
  make: ["Make:", "制作："],
  observe: ["Observe:", "观察："],
  deliver: ["Deliver:", "送达："],
});

export function PromisesPage(): ReactNode {
  return (
    <Page title={titles.promises} about={t.about}>
      <Loaded reading={useReading("promises")}>
        {({ episodes, concerns, questions }) => {
          const open = episodes.filter(({ state }) => state === "open");
          const closed = episodes.filter(({ state }) => state !== "open");
          return (
            <>
              {questions.map((question) => (
                <Question key={question.run} question={question} />
              ))}
              <Card title={t.open}>
                {open.length ? (
                  <Episodes episodes={open} />
                ) : (
                  <Empty icon={Handshake} title={t.empty} hint={t.hint} />
                )}
              </Card>
              <Card title={t.concerns}>
                <div className="items">
                  {concerns.length === 0 && <p className="muted">{t.noConcerns}</p>}
                  {concerns.map((concern) => (
                    <ConcernRow key={concern.id} concern={concern} />
                  ))}
                </div>
              </Card>
              {closed.length > 0 && (
                <Card title={t.closed}>
                  <Episodes episodes={closed} />
                </Card>
              )}
            </>
          );
        }}
      </Loaded>
    </Page>
  );
}

function Episodes({ episodes }: { episodes: Episode[] }): ReactNode {
  return (
    <div className="items">
      {episodes.map((episode) => (
        <EpisodeRow key={episode.id} episode={episode} />
      ))}
    </div>
  );
}

function EpisodeRow({ episode }: { episode: Episode }): ReactNode {
  const { id, purpose, state, conversation, parent, opened, deadline, closed, reason } = episode;
  return (
    <div className="stack tight">
      <div className="row">
        <strong className="grow">{purpose}</strong>
        {state === "open" ? (
          <DialogButton label={t.withdraw} title={t.withdraw} className="quiet">
            {(close) => (
              <CommandForm
                danger
                submit={t.withdraw}
                onDone={close}
                command={(entries) => ({
                  withdraw_episode: { episode: id, reason: entries.optional("reason") },
                })}
              >
                <p>{t.withdrawing}</p>
                <Field label={t.reason} optional>
                  <input name="reason" />
                </Field>
              </CommandForm>
            )}
          </DialogButton>
        ) : (
          <Badge tone={tones[state]}>{states[state]}</Badge>
        )}
      </div>
      <ul className="duties">
        {episode.responsibilities.map((responsibility) => (
          <DutyRow key={responsibility.id} responsibility={responsibility} live={state === "open"} />
        ))}
      </ul>
      {reason && (
        <p className="prose small">
          <span className="muted">{t.because}</span> {reason}
        </p>
      )}
      <p className="muted small">
        {t.opened(moment(opened))} · {closed == null ? t.lapses(moment(deadline)) : t.ended(moment(closed))}
        {parent && ` · ${t.from(shortId(parent))}`} ·{" "}
        <Link className="nowrap" href={`/chat/${conversation}`}>
          {words.openChat}
        </Link>
      </p>
    </div>
  );
}

function DutyRow({
  responsibility: { duty, what, closed_by: line, withdrawn },
  live,
}: {
  responsibility: Responsibility;
  live: boolean;
}): ReactNode {
  const kept = line != null && !withdrawn;
  const waiting = line == null && live;
  return (
    <li data-tone={kept ? "good" : waiting ? "warn" : "plain"}>
      {kept ? <CircleCheck /> : waiting ? <CircleDashed /> : <CircleSlash />}
      <p className="grow">
        <span className="muted">{duties[duty]}</span> {what}{" "}
        <span className="muted nowrap">
          ·{" "}
          {line != null ? (
            <Link href={`/ledger?line=${line}`}>{withdrawn ? t.withdrawn(line) : t.kept(line)}</Link>
          ) : waiting ? (
            t.waiting
          ) : (
            t.unkept
          )}
        </span>
      </p>
    </li>
  );
}

function ConcernRow({ concern: { id, text, revisit } }: { concern: Concern }): ReactNode {
  return (
    <div className="row">
      <div className="grow">
        <p className="prose">{text}</p>
        {revisit != null && (
          <p className="muted small">
            {t.revisit} <When t={revisit} />
          </p>
        )}
      </div>
      <ConfirmButton command={{ drop_concern: { concern: id } }} label={t.drop} consequence={t.dropping} />
    </div>
  );
}
