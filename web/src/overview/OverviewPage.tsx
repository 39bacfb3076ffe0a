import { Bell, Coffee, Plus } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { Callout, Empty, Loaded, Problem, When } from "../design/feedback";
import { CommandButton } from "../design/forms";
import { Card, Page, Stat, Stats } from "../design/layout";
import { caveats, count, roughly, spent } from "../i18n/format";
import { messages } from "../i18n/messages";
import { titles } from "../i18n/titles";
import { words } from "../i18n/vocabulary";
import { ApprovalCard } from "../limits/ApprovalCard";
import { BudgetMeter } from "../cost/Budgets";
import { ControlRow, StopEverything } from "../limits/ControlsPage";
import { UnknownEffects } from "../living/EffectsPage";
import { Question } from "../living/Question";
import { RunTable } from "../runs/RunTable";
import { ServerQuestions } from "../tools/ServerQuestions";
import { useReading } from "../wire/readings";
import { HeldCard } from "./Held";
import { NoModel } from "./NoModel";

const t = messages({
  chat: ["New chat", "新对话"],
  running: ["Running now", "正在运行"],
  needs: ["Needs you", "需要你处理"],
  spent: ["Spent today", "今日花费"],
  tokens: ["Tokens today", "今日 Token"],
  dismiss: ["Dismiss", "忽略"],
  holds: ["Holds in force", "生效中的挂起"],
  recent: ["Recent runs", "最近的运行"],
  all: ["All runs", "全部运行"],
  limits: ["Today's limits", "今日限额"],
  idle: ["No run has ended yet", "还没有已结束的运行"],
  idleHint: ["Send a message, and follow the work from here.", "发送一条消息，然后在这里跟进工作。"],
  calls: [(n: string) => `Model calls: ${n}`, (n: string) => `模型调用 ${n} 次`],
});

const RECENT = 8;

export function OverviewPage(): ReactNode {
  const status = useReading("status");
  const recent = useReading({ runs: { active: false, limit: RECENT } });
  const promises = useReading("promises");
  const effects = useReading("effects");
  // Each has a notice too, by which it is counted.
  const instructions = useReading("held_instructions");
  const questions = promises.data?.questions ?? [];
  const unknown = effects.data?.effects.filter(({ state }) => state === "unknown") ?? [];
  return (
    <Page
      title={titles.needs}
      about={status.data && [status.data.agent, status.data.model].filter(Boolean).join(" · ")}
      actions={
        <>
          <StopEverything />
          <Link className="button primary" href="/chat">
            <Plus />
            {t.chat}
          </Link>
        </>
      }
    >
      <Loaded reading={status}>
        {({ model, active, approvals, notices, holds, today, budgets }) => {
          const daily = budgets.limits.filter(
            ({ key, limit }) => key.startsWith("budget.day.") && limit != null,
          );
          return (
            <>
              {!model && <NoModel />}
              <Stats>
                <Stat label={t.running} value={count(active.length)} />
                <Stat
                  label={t.needs}
                  value={count(approvals.length + notices.length + questions.length + unknown.length)}
                />
                <Stat label={t.spent} value={spent(today)} note={caveats(today)} />
                <Stat label={t.tokens} value={roughly(today.tokens)} note={t.calls(count(today.calls))} />
              </Stats>
              {notices.map(({ id, text, run, t: at }) => (
                <Callout
                  key={id}
                  tone="warn"
                  icon={Bell}
                  action={
                    <CommandButton className="quiet" command={{ dismiss_notice: { notice: id } }}>
                      {t.dismiss}
                    </CommandButton>
                  }
                >
                  <p className="prose">{text}</p>
                  <p className="muted small">
                    <When t={at} /> {run && <Link href={`/runs/${run}`}>{words.openRun}</Link>}
                  </p>
                </Callout>
              ))}
              {approvals.map((approval) => (
                <ApprovalCard key={approval.operation} approval={approval} />
              ))}
              {instructions.data?.held.map((it) => (
                <HeldCard key={it.folder} held={it} />
              ))}
              <ServerQuestions />
              <Problem error={promises.error ?? effects.error ?? instructions.error} />
              {questions.map((question) => (
                <Question key={question.run} question={question} />
              ))}
              <UnknownEffects effects={unknown} />
              {holds.length > 0 && (
                <Card title={t.holds}>
                  <div className="items">
                    {holds.map((hold) => (
                      <ControlRow key={hold.id} control={hold} />
                    ))}
                  </div>
                </Card>
              )}
              {active.length > 0 && (
                <Card title={t.running}>
                  <RunTable runs={active} />
                </Card>
              )}
              {daily.length > 0 && (
                <Card
                  title={t.limits}
                  actions={
                    <Link className="small" href="/cost">
                      {titles.cost}
                    </Link>
                  }
                >
                  <div className="columns narrow padded">
                    {daily.map((budget, index) => (
                      <BudgetMeter key={index} budget={budget} />
                    ))}
                  </div>
                </Card>
              )}
            </>
          );
        }}
      </Loaded>
      <Card
        title={t.recent}
        actions={
          <Link className="small" href="/runs">
            {t.all}
          </Link>
        }
      >
        <Loaded reading={recent}>
          {({ runs }) =>
            runs.length ? <RunTable runs={runs} /> : <Empty icon={Coffee} title={t.idle} hint={t.idleHint} />
          }
        </Loaded>
      </Card>
    </Page>
  );
}
