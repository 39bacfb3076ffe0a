import { GraduationCap } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { Badge, Callout, Empty, Loaded, Problem, When } from "../design/feedback";
import { ConfirmButton, Options } from "../design/forms";
import { Card, Fact, Page } from "../design/layout";
import { count, firing, money, roughly } from "../i18n/format";
import { messages } from "../i18n/messages";
import { titles } from "../i18n/titles";
import { words } from "../i18n/vocabulary";
import { BudgetMeter } from "../limits/BudgetsPage";
import { useErrand } from "../setup/Errand";
import { useAddress } from "../shell/address";
import { AgentChoice, WithAgent } from "../team/minds";
import { ChangeDiff, changeText } from "../trials/Change";
import { useCommand, useReading } from "../wire/readings";
import type { Agent, LearnedChange, Learning, LearningLevel } from "../wire/schema";
import { UndertakingRow } from "./Undertakings";

const t = messages({
  about: [
    "An agent studies its own failures within an allowance, and adopts only what an evaluation supports.",
    "智能体在限额之内研究自己的失败，只采用经评估支持的改动。",
  ],
  study: ["Study now", "立即研习"],
  studying: [
    "One round begins now, whatever the level. Its model calls are paid for, and it adopts what meets.",
    "无论级别如何，立即开始一轮。模型调用照常计费，达标的改动会被采用。",
  ],
  level: ["Level", "级别"],
  off: [
    "Nothing that begins by itself builds, tries or adopts anything.",
    "任何自行发起的工作都不会构建、试验或采用改动。",
  ],
  winding: [
    "Learning has been stopped, and some of its work is still in flight.",
    "学习已停止，但仍有部分工作尚未结束。",
  ],
  day: ["A day, at most", "每日上限"],
  dayCaps: [
    (usd: string, tokens: string, calls: string) => `${usd}, ${tokens} tokens and ${calls} model calls`,
    (usd: string, tokens: string, calls: string) => `${usd}、${tokens} Token、${calls} 次模型调用`,
  ],
  round: ["A round, at most", "每轮上限"],
  roundCaps: [
    (minutes: number, branches: number) => `${minutes} minutes and ${branches} candidates`,
    (minutes: number, branches: number) => `${minutes} 分钟、${branches} 个候选`,
  ],
  once: ["At once", "并发"],
  onceCaps: [
    (rounds: number, workers: number) => `Rounds: ${rounds}. Operations: ${workers}`,
    (rounds: number, workers: number) => `${rounds} 轮、${workers} 个操作`,
  ],
  gap: ["Between rounds", "两轮间隔"],
  hours: [(n: string) => `${n} h`, (n: string) => `${n} 小时`],
  next: ["Next round", "下一轮"],
  notBefore: [
    (at: string) => `Not before ${at}, and only with new runs to learn from`,
    (at: string) => `不早于 ${at}，且需要有新的运行可供学习`,
  ],
  spent: ["Spent on learning today", "今日学习花费"],
  changes: ["What it has adopted", "已采用的改动"],
  rounds: ["What it has tried", "尝试过的内容"],
  empty: ["It has not studied yet", "还没有学习过"],
  undo: ["Undo", "撤销"],
  undoing: ["The agent goes back to what it had before this change.", "智能体将恢复到这项改动之前的样子。"],
  undone: ["Undone", "已撤销"],
});

const levels: Record<LearningLevel, string> = messages({
  off: ["Off", "关闭"],
  low: ["Low", "低"],
  medium: ["Medium", "中"],
  high: ["High", "高"],
});

export function LearningPage(): ReactNode {
  return <WithAgent>{(agent) => <OfAgent agent={agent} />}</WithAgent>;
}

function OfAgent({ agent }: { agent: Agent }): ReactNode {
  const address = useAddress();
  return (
    <Page
      title={titles.learning}
      about={t.about}
      actions={
        <>
          <AgentChoice agent={agent} onChange={(id) => address.replace({ agent: id })} />
          <ConfirmButton
            className=""
            command={{ undertake: { agent: agent.id, kind: "study" } }}
            label={t.study}
            consequence={t.studying}
          />
        </>
      }
    >
      <Loaded reading={useReading({ learning: { agent: agent.id } })}>
        {(learning) => (
          <>
            {learning.winding_down && <Callout tone="warn">{t.winding}</Callout>}
            <Level agent={agent.id} learning={learning} />
            {learning.spent.length > 0 && (
              <Card title={t.spent}>
                <div className="columns narrow padded">
                  {learning.spent.map((budget) => (
                    <BudgetMeter key={budget.key} budget={budget} />
                  ))}
                </div>
              </Card>
            )}
            {learning.changes.length > 0 && (
              <Card title={t.changes}>
                <div className="items">
                  {learning.changes.map((learned) => (
                    <Learned key={learned.id} agent={agent.id} learned={learned} />
                  ))}
                </div>
              </Card>
            )}
            <Card title={t.rounds}>
              <div className="items">
                {learning.rounds.length === 0 && <Empty icon={GraduationCap} title={t.empty} />}
                {learning.rounds.map((round) => (
                  <UndertakingRow key={round.run} undertaking={round} />
                ))}
              </div>
            </Card>
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Level({ agent, learning: { level, caps, next } }: { agent: string; learning: Learning }): ReactNode {
  const sending = useCommand();
  return (
    <Card
      title={t.level}
      actions={
        <select
          aria-label={t.level}
          value={level}
          onChange={({ target }) =>
            sending.mutate({ set_setting: { key: "learning.level", scope: { agent }, value: target.value } })
          }
        >
          <Options labels={levels} />
        </select>
      }
    >
      <div className="padded stack">
        <Problem error={sending.error} />
        {level === "off" ? (
          <p className="muted">{t.off}</p>
        ) : (
          <dl className="facts">
            <Fact label={t.day}>
              {t.dayCaps(money(caps.day_usd * 1e6), roughly(caps.day_tokens), count(caps.day_calls))}
            </Fact>
            <Fact label={t.round}>{t.roundCaps(caps.minutes, caps.branches)}</Fact>
            <Fact label={t.once}>{t.onceCaps(caps.concurrency, caps.workers)}</Fact>
            <Fact label={t.gap}>{t.hours(count(caps.gap_minutes / 60))}</Fact>
            {next != null && <Fact label={t.next}>{t.notBefore(firing(next))}</Fact>}
          </dl>
        )}
      </div>
    </Card>
  );
}

function Learned({ agent, learned }: { agent: string; learned: LearnedChange }): ReactNode {
  const { id, t: at, run, change, before, undone } = learned;
  const [errand, follow] = useErrand();
  return (
    <div className="stack tight">
      <div className="row wrap">
        <strong>{changeText(change)}</strong>
        <span className="lead muted small">
          <When t={at} />
        </span>
        <Link className="small" href={`/runs/${run}`}>
          {words.openRun}
        </Link>
        {undone ? (
          <Badge>{t.undone}</Badge>
        ) : (
          <ConfirmButton
            command={{ undo_change: { change: id } }}
            label={t.undo}
            consequence={t.undoing}
            onDone={follow}
          />
        )}
      </div>
      {errand}
      <ChangeDiff agent={agent} change={change} before={before} />
    </div>
  );
}
