import type { ReactNode } from "react";
import { Link } from "wouter";
import { ConfirmButton } from "../design/commands";
import { Badge, Loaded } from "../design/feedback";
import { TextField } from "../design/fields";
import { FormButton } from "../design/forms";
import { Fold, Item, List, smallPrint } from "../design/lists";
import { moment } from "../i18n/format";
import { messages } from "../i18n/messages";
import { words } from "../i18n/vocabulary";
import { useReading } from "../wire/readings";
import type { Episode, Source } from "../wire/schema";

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
  const reading = useReading("promises");
  const { episodes: all = [], concerns = [] } = reading.data ?? {};
  // An ordinary request owes only its reply, which is in its chat.
  const episodes = all.filter((it) => it.responsibilities.some(({ what }) => what !== "The reply"));
  const open = episodes.filter((it) => it.state === "open" && !isShown(it));
  const closed = episodes.filter(({ state }) => state !== "open");
  return (
    <Loaded reading={reading}>
      <List title={t.title} about={t.about}>
        {rows(open)}
        {concerns.map(({ id, text, revisit }) => (
          <Item
            key={id}
            title={text}
            notes={smallPrint(revisit != null && `${t.revisit} ${moment(revisit)}`)}
            actions={
              <ConfirmButton
                command={{ drop_concern: { concern: id } }}
                label={t.drop}
                consequence={t.dropping}
              />
            }
          />
        ))}
      </List>
      {closed.length > 0 && (
        <Fold title={t.closed}>
          <div className="items">{rows(closed)}</div>
        </Fold>
      )}
    </Loaded>
  );
}

const rows = (episodes: Episode[]): ReactNode => episodes.map((it) => <FollowUp key={it.id} episode={it} />);

function FollowUp({ episode }: { episode: Episode }): ReactNode {
  const { id, purpose, state, conversation, deadline, closed, reason } = episode;
  const withdraw = (
    <FormButton
      danger
      className="quiet"
      label={t.withdraw}
      submit={t.withdraw}
      command={(entries) => ({ withdraw_episode: { episode: id, ...entries.some("reason") } })}
    >
      <p>{t.withdrawing}</p>
      <TextField label={words.reason} name="reason" optional autoCapitalize="sentences" />
    </FormButton>
  );
  return (
    <Item
      title={purpose}
      actions={
        state === "open" ? withdraw : <Badge tone={state === "done" ? "good" : "plain"}>{t[state]}</Badge>
      }
    >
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
      {smallPrint(
        closed == null ? `${t.lapses} ${moment(deadline)}` : moment(closed),
        reason,
        <Link href={`/chat/${conversation}`}>{words.openChat}</Link>,
      )}
    </Item>
  );
}
