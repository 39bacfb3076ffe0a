import { Bell, CircleCheck } from "lucide-react";
import type { ReactNode } from "react";
import { CommandButton } from "../design/commands";
import { Callout, Empty, Problem, When } from "../design/feedback";
import { Page } from "../design/layout";
import { List } from "../design/lists";
import { RemedyAction } from "../design/Remedy";
import { messages } from "../i18n/messages";
import { titles } from "../i18n/titles";
import { ApprovalCard } from "../limits/ApprovalCard";
import { ControlRow, Stopping } from "../limits/Controls";
import { UnknownEffects } from "../runs/EffectsPage";
import { RunLink } from "../runs/RunLink";
import ServerQuestions from "../tools/ServerQuestions";
import { ask, tell } from "../wire/host";
import { useDerived, useReading } from "../wire/readings";
import type { Answer, Notice, RunId } from "../wire/schema";
import { HeldCard } from "./Held";
import { Question } from "./Question";
import { useWaiting } from "./waiting";

const t = messages({
  about: [
    "Everything that waits for you. It keeps waiting across restarts.",
    "所有等待你处理的事项。重启之后仍会继续等待。",
  ],
  empty: ["Nothing waits for you", "没有等待你处理的事项"],
  hint: [
    "Approvals, questions, reminders and warnings will be here.",
    "审批、提问、提醒和警告会显示在这里。",
  ],
  notices: ["Notices", "通知"],
  dismiss: ["Dismiss", "忽略"],
  dismissAll: ["Dismiss all", "全部忽略"],
  holds: ["Stopped until you lift it", "在你解除之前保持停止"],
  restored: (n: number) => [
    `Work that was pending in the restored backup waits for your word (${n}).`,
    `恢复的备份中有 ${n} 项未完成的工作在等待你的决定。`,
  ],
  review: ["Review it", "去查看"],
});

export default function NeedsPage(): ReactNode {
  const [status, effects, instructions] = [
    useReading("status"),
    useReading("effects"),
    useReading("held_instructions"),
  ];
  const unknown = effects.data?.effects.filter(({ state }) => state === "unknown") ?? [];
  const changed = instructions.data?.held ?? [];
  const idle = useWaiting() + unknown.length + changed.length === 0;
  // What has a card of its own is not said twice.
  const hasCard = ({ remedy }: Notice): boolean =>
    remedy === "review_instructions"
      ? changed.length > 0
      : typeof remedy === "object" &&
        !!remedy &&
        ("answer_server" in remedy ||
          ("settle" in remedy && unknown.some((it) => it.operation === remedy.settle.operation)));
  const { approvals = [], questions = [], notices = [], holds = [], held } = status.data ?? {};
  return (
    <Page title={titles.needs} about={t.about} actions={<Stopping />} reading={status}>
      <Problem error={effects.error ?? instructions.error} />
      {approvals.map((approval) => (
        <ApprovalCard key={approval.operation} approval={approval} />
      ))}
      {questions.map((question) => (
        <Question key={question.run} question={question} />
      ))}
      <ServerQuestions />
      {changed.map((it) => (
        <HeldCard key={it.folder} held={it} />
      ))}
      <UnknownEffects effects={unknown} />
      {held != null && <Callout tone="warn" text={t.restored(held)} link={["/backups", t.review]} />}
      <List title={t.holds}>
        {holds.map((hold) => (
          <ControlRow key={hold.id} control={hold} />
        ))}
      </List>
      <Notices notices={notices.filter((notice) => !hasCard(notice))} />
      {idle && <Empty icon={CircleCheck} title={t.empty} hint={t.hint} />}
    </Page>
  );
}

function Notices({ notices }: { notices: Notice[] }): ReactNode {
  const dismiss = ({ id }: Notice): Promise<Answer> => tell({ dismiss_notice: { notice: id } });
  const all = notices.length > 1 && (
    <CommandButton className="quiet" label={t.dismissAll} command={() => Promise.all(notices.map(dismiss))} />
  );
  return (
    <List title={t.notices} actions={all}>
      {notices.map(({ id, text, run, remedy, t: at }) => (
        <div key={id} className="row notice">
          <Bell className="muted" />
          <div className="grow">
            {run && !remedy && <ChatTitle run={run} />}
            <p className="prose">{text}</p>
            <RemedyAction remedy={remedy} />
            <p className="muted small">
              <When t={at} /> {run && <RunLink run={run} by="chat" />}
            </p>
          </div>
          <CommandButton label={t.dismiss} className="quiet" command={{ dismiss_notice: { notice: id } }} />
        </div>
      ))}
    </List>
  );
}

/** What a notice is about, such as the reminder that it answers. */
function ChatTitle({ run }: { run: RunId }): ReactNode {
  const { data } = useDerived(["snapshot", "chat of", run], async () =>
    ask({ conversations: { id: (await ask({ run: { run } })).conversation } }),
  );
  return <p className="muted small clip">{data?.conversations[0]?.title}</p>;
}
