import type { ReactNode } from "react";
import { BudgetMeter } from "../cost/Budgets";
import { ConfirmButton } from "../design/commands";
import { Badge, Callout, Problem, When } from "../design/feedback";
import { Picker } from "../design/fields";
import { Panel } from "../design/layout";
import { Facts, Item, List, smallPrint } from "../design/lists";
import { count, firing, money, roughly } from "../i18n/format";
import { messages } from "../i18n/messages";
import { toRun } from "../runs/RunLink";
import { useErrand } from "../setup/Errand";
import { ChangeDiff, changeText, UndoButton } from "../trials/Change";
import { useCommand } from "../wire/readings";
import { useAsShown } from "../wire/revisions";
import type { LearnedChange, Learning, LearningLevel } from "../wire/schema";

const t = messages({
  about: [
    "It studies its own failures within an allowance, and keeps a change only if an evaluation shows that it is no worse.",
    "它在限额之内研究自己的失败，只保留经评估证明不会变差的改动。",
  ],
  study: ["Study now", "立即研习"],
  studying: [
    "One round begins now, whatever the level. Its model calls are paid for, and it adopts what meets.",
    "无论级别如何，立即开始一轮。模型调用照常计费，达标的改动会被采用。",
  ],
  level: ["Level", "级别"],
  off: [
    "It is off: nothing that begins by itself builds, tries or adopts anything.",
    "学习已关闭：任何自行发起的工作都不会构建、试验或采用改动。",
  ],
  winding: [
    "Learning has been stopped, and some of its work is still in flight.",
    "学习已停止，但仍有部分工作尚未结束。",
  ],
  day: ["A day, at most", "每日上限"],
  dayCaps: (usd: string, tokens: string, calls: string) => [
    `${usd}, ${tokens} tokens and ${calls} model calls`,
    `${usd}、${tokens} Token、${calls} 次模型调用`,
  ],
  round: ["A round, at most", "每轮上限"],
  roundCaps: (minutes: number, branches: number) => [
    `${minutes} minutes and ${branches} candidates`,
    `${minutes} 分钟、${branches} 个候选`,
  ],
  once: ["At once", "并发"],
  onceCaps: (rounds: number, workers: number) => [
    `Rounds: ${rounds}. Operations: ${workers}`,
    `${rounds} 轮、${workers} 个操作`,
  ],
  gap: ["Between rounds", "两轮间隔"],
  hours: (n: string) => [`${n} h`, `${n} 小时`],
  next: ["Next round", "下一轮"],
  notBefore: (at: string) => [
    `Not before ${at}, and only with new runs to learn from`,
    `不早于 ${at}，且需要有新的运行可供学习`,
  ],
  spent: ["Spent on learning today", "今日学习花费"],
  changes: ["What it has adopted", "已采用的改动"],
  undone: ["Undone", "已撤销"],
  title: ["Learning", "学习"],
});

const levels: Record<LearningLevel, string> = messages({
  off: ["Off", "关闭"],
  low: ["Low", "低"],
  medium: ["Medium", "中"],
  high: ["High", "高"],
});

export function LearningCards({ agent, learning }: { agent: string; learning: Learning }): ReactNode {
  const { level, caps, next, spent, changes, winding_down } = learning;
  const setting = { key: "learning.level", scope: { agent } };
  const asShown = useAsShown({ setting });
  const sending = useCommand();
  return (
    <>
      <Panel
        title={t.title}
        actions={
          <>
            <Picker
              aria-label={t.level}
              choices={levels}
              value={level}
              disabled={!asShown}
              onChange={(value) => sending.mutate(asShown!({ set_setting: { ...setting, value } }))}
            />
            <ConfirmButton
              className=""
              command={{ undertake: { agent, kind: "study" } }}
              label={t.study}
              consequence={t.studying}
            />
          </>
        }
      >
        <p className="muted">{level === "off" ? `${t.about} ${t.off}` : t.about}</p>
        <Problem error={sending.error} />
        {winding_down && <Callout tone="warn">{t.winding}</Callout>}
        {level !== "off" && (
          <Facts
            rows={{
              [t.day]: t.dayCaps(money(caps.day_usd * 1e6), roughly(caps.day_tokens), count(caps.day_calls)),
              [t.round]: t.roundCaps(caps.minutes, caps.branches),
              [t.once]: t.onceCaps(caps.concurrency, caps.workers),
              [t.gap]: t.hours(count(caps.gap_minutes / 60)),
              [t.next]: next && t.notBefore(firing(next)),
            }}
          />
        )}
        {spent.some(({ used }) => level !== "off" || used > 0) && (
          <Item title={t.spent}>
            <div className="columns narrow">
              {spent.map((budget) => (
                <BudgetMeter key={`${budget.key} ${budget.unit}`} budget={budget} />
              ))}
            </div>
          </Item>
        )}
      </Panel>
      <List title={t.changes}>
        {changes.map((learned) => (
          <Learned key={learned.id} agent={agent} learned={learned} />
        ))}
      </List>
    </>
  );
}

function Learned({ agent, learned }: { agent: string; learned: LearnedChange }): ReactNode {
  const { id, t: at, run, change, before, undone } = learned;
  const [errand, follow] = useErrand();
  return (
    <Item
      title={changeText(change)}
      notes={smallPrint(<When t={at} />, toRun(run))}
      actions={undone ? <Badge>{t.undone}</Badge> : <UndoButton change={id} onDone={follow} />}
    >
      {errand}
      <ChangeDiff agent={agent} change={change} before={before} />
    </Item>
  );
}
