import type { ReactNode } from "react";
import { Link } from "wouter";
import { DialogButton } from "../design/Dialog";
import { Badge, Loaded } from "../design/feedback";
import { CommandForm, ConfirmButton, Field } from "../design/forms";
import { Card } from "../design/layout";
import { moment } from "../i18n/format";
import { messages } from "../i18n/messages";
import { words } from "../i18n/vocabulary";
import { useReading } from "../wire/readings";
import type { Episode, Source } from "../wire/schema";
import { Fold } from "./Events";

const t = messages({
  title: ["Follow-ups", "待跟进"],
  about: [
    "What the agent has taken on and still owes you, and what it keeps in mind.",
    "智能体已承担但尚未完成的事，以及它记挂的事。",
  ],
  closed: ["Finished follow-ups", "已结束的跟进事项"],
  withdraw: ["Withdraw", "撤回"],
  withdrawing: [
    "The agent gives this up, and its reminders are removed.",
    "智能体将放弃此事，相关提醒会被移除。",
  ],
  reason: ["Reason", "原因"],
  drop: ["Drop", "放下"],
  dropping: ["The agent stops keeping this in mind.", "智能体将不再记挂此事。"],
  lapses: ["Given up if not done by", "逾期放弃的时间："],
  revisit: ["Thinks about it again", "再次思考的时间："],
  make: ["Make:", "制作："],
  observe: ["Observe:", "观察："],
  deliver: ["Deliver:", "送达："],
  open: ["Not done", "未完成"],
  done: ["Done", "完成"],
  withdrawn: ["Withdrawn", "已撤回"],
  lapsed: ["Lapsed", "已失效"],
  handed_over: ["Handed over", "已移交"],
});

/** One that only waits for some of `sources` is on their cards already. */
export function FollowUps({ sources }: { sources: Source[] }): ReactNode {
  const isShown = ({ responsibilities }: Episode): boolean => {
    const owed = responsibilities.filter(({ closed_by }) => closed_by == null);
    return owed.length > 0 && owed.every(({ source }) => sources.some(({ id }) => id === source));
  };
  return (
    <Loaded reading={useReading("promises")}>
      {({ episodes, concerns }) => {
        const open = episodes.filter((it) => it.state === "open" && !isShown(it));
        const closed = episodes.filter(({ state }) => state !== "open");
        return (
          <>
            {open.length + concerns.length > 0 && (
              <Card title={t.title}>
                <div className="items">
                  <p className="muted">{t.about}</p>
                  {open.map((it) => (
                    <FollowUp key={it.id} episode={it} />
                  ))}
                  {concerns.map(({ id, text, revisit }) => (
                    <div key={id} className="row">
                      <div className="grow">
                        <p className="prose">{text}</p>
                        {revisit != null && (
                          <p className="muted small">{`${t.revisit} ${moment(revisit)}`}</p>
                        )}
                      </div>
                      <ConfirmButton
                        command={{ drop_concern: { concern: id } }}
                        label={t.drop}
                        consequence={t.dropping}
                      />
                    </div>
                  ))}
                </div>
              </Card>
            )}
            {closed.length > 0 && (
              <Fold label={t.closed}>
                <div className="card items">
                  {closed.map((it) => (
                    <FollowUp key={it.id} episode={it} />
                  ))}
                </div>
              </Fold>
            )}
          </>
        );
      }}
    </Loaded>
  );
}

function FollowUp({ episode }: { episode: Episode }): ReactNode {
  const { id, purpose, state, conversation, deadline, closed, reason } = episode;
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
          <Badge tone={state === "done" ? "good" : "plain"}>{t[state]}</Badge>
        )}
      </div>
      {episode.responsibilities.map(({ id: key, duty, what, closed_by: line, withdrawn }) => (
        <p key={key} className="row wrap notes small">
          <span>{`${t[duty]} ${what}`}</span>
          {line == null ? (
            <Badge>{t.open}</Badge>
          ) : (
            <Link href={`/ledger?line=${line}`}>{withdrawn ? t.withdrawn : t.done}</Link>
          )}
        </p>
      ))}
      <p className="row wrap notes muted small">
        <span>{closed == null ? `${t.lapses} ${moment(deadline)}` : moment(closed)}</span>
        {reason && <span>{reason}</span>}
        <Link href={`/chat/${conversation}`}>{words.openChat}</Link>
      </p>
    </div>
  );
}
