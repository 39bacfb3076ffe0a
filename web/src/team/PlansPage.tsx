import { ListChecks } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { InspectLink } from "../content/Inspector";
import { Badge, Empty, Loaded, type Tone } from "../design/feedback";
import { Card, indented, Page, Stat } from "../design/layout";
import { caveats, firing, roughly, spent } from "../i18n/format";
import { messages } from "../i18n/messages";
import { titles } from "../i18n/titles";
import { words } from "../i18n/vocabulary";
import { RunLink } from "../runs/RunLink";
import { useReading } from "../wire/readings";
import type { Cost, Plan, Task, TaskState } from "../wire/schema";
import "./team.css";

const t = messages({
  about: [
    "How the latest episodes were split into tasks, what proves each done, and what it cost.",
    "最近的事项如何拆分为任务、每项任务完成的证据，以及各自的费用。",
  ],
  empty: ["No plan yet", "还没有计划"],
  hint: [
    "Give the agent a big job, and ask it to plan the parts and hand them to helpers.",
    "交给智能体一项大任务，请它规划各个部分并分给助手。",
  ],
  finished: ["Tasks finished", "已完成的任务"],
  lead: ["The lead's cost", "主心智的费用"],
  whole: ["The episode's cost", "整个事项的费用"],
  tokens: [(n: string) => `${n} tokens`, (n: string) => `${n} Token`],
  after: [(nodes: string) => `After ${nodes}`, (nodes: string) => `在 ${nodes} 之后`],
  notBefore: [(at: string) => `Not before ${at}`, (at: string) => `不早于 ${at}`],
  deadline: [(at: string) => `Due ${at}`, (at: string) => `截止 ${at}`],
});

const states: Record<TaskState, string> = messages({
  waiting: ["Waiting", "等待中"],
  ready: ["Ready", "可开始"],
  claimed: ["Claimed", "已认领"],
  stopped: ["Stopped", "已停止"],
  finished: ["Finished", "已完成"],
  dropped: ["Dropped", "已放弃"],
});
const tones: Partial<Record<TaskState, Tone>> = { claimed: "accent", stopped: "warn", finished: "good" };

export function PlansPage(): ReactNode {
  return (
    <Page title={titles.plans} about={t.about}>
      <Loaded reading={useReading("plans")}>
        {({ plans }) =>
          plans.length ? (
            plans.map((plan) => <PlanCard key={plan.episode} plan={plan} />)
          ) : (
            <Card>
              <Empty icon={ListChecks} title={t.empty} hint={t.hint} />
            </Card>
          )
        }
      </Loaded>
    </Page>
  );
}

function usage(cost: Cost): string {
  return [t.tokens(roughly(cost.tokens)), caveats(cost)].filter(Boolean).join(" · ");
}

function PlanCard({ plan: { purpose, tasks, cost, lead_cost } }: { plan: Plan }): ReactNode {
  const among = (wanted: TaskState): number => tasks.filter(({ state }) => state === wanted).length;
  return (
    <Card title={purpose}>
      <dl className="stats ruled">
        <Stat label={t.finished} value={`${among("finished")} / ${tasks.length - among("dropped")}`} />
        <Stat label={t.lead} value={spent(lead_cost)} note={usage(lead_cost)} />
        <Stat label={t.whole} value={spent(cost)} note={usage(cost)} />
      </dl>
      <div className="items">
        {tasks
          .toSorted((a, b) => a.node.localeCompare(b.node, "en", { numeric: true }))
          .map((task) => (
            <TaskRow key={task.node} task={task} />
          ))}
      </div>
    </Card>
  );
}

function TaskRow({ task }: { task: Task }): ReactNode {
  const { node, title, state, after, not_before, deadline, runs, cost, evidence } = task;
  return (
    <div className="task" role="group" aria-label={title} style={indented(node.split(".").length - 1)}>
      <code className="muted">{node}</code>
      <div>
        <div className="row wrap">
          <strong>{title}</strong>
          <Badge tone={tones[state]}>{states[state]}</Badge>
        </div>
        <div className="row wrap muted small notes">
          {after.length > 0 && <span>{t.after(after.join(", "))}</span>}
          {not_before != null && <span>{t.notBefore(firing(not_before))}</span>}
          {deadline != null && <span>{t.deadline(firing(deadline))}</span>}
          {runs.map((run) => (
            <RunLink key={run} run={run} by="name" />
          ))}
          {evidence && (
            <InspectLink kind="content" id={evidence}>
              {words.evidence}
            </InspectLink>
          )}
          {runs.length > 0 && <Link href={`/runs/${runs.at(-1)}/changes`}>{titles.changes}</Link>}
        </div>
      </div>
      {runs.length > 0 && (
        <div className="price">
          {spent(cost)}
          <p className="muted small">{usage(cost)}</p>
        </div>
      )}
    </div>
  );
}
