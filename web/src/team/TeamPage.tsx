import type { ReactNode } from "react";
import { Link } from "wouter";
import { InspectLink } from "../content/Inspector";
import { Badge, Loaded, When } from "../design/feedback";
import { Filter } from "../design/fields";
import { Card, indented, Page, Stats } from "../design/layout";
import { badges, Item, List, smallPrint } from "../design/lists";
import { caveats, firing, roughly, spent } from "../i18n/format";
import { messages } from "../i18n/messages";
import { titles } from "../i18n/titles";
import { signalKinds, words } from "../i18n/vocabulary";
import { RunLink, toRun } from "../runs/RunLink";
import { useAddress } from "../shell/address";
import { useReading } from "../wire/readings";
import type { Cost, Plan, SignalLine, Task, TaskState } from "../wire/schema";
import { useMinds } from "./minds";
import "./team.css";

const t = messages({
  about: [
    "How big jobs were split into tasks for helpers, and what agents have said to each other.",
    "大任务如何拆分给助手，以及智能体之间传递的消息。",
  ],
  plans: ["Plans", "计划"],
  noPlan: [
    "No plan yet. Give the agent a big job, and ask it to plan the parts and hand them to helpers.",
    "还没有计划。交给智能体一项大任务，请它规划各个部分并分给助手。",
  ],
  finished: ["Tasks finished", "已完成的任务"],
  lead: ["The planner's cost", "规划者的费用"],
  whole: ["The whole job's cost", "整个事项的费用"],
  tokens: (n: string) => [`${n} tokens`, `${n} Token`],
  after: (nodes: string) => [`After ${nodes}`, `在 ${nodes} 之后`],
  notBefore: (at: string) => [`Not before ${at}`, `不早于 ${at}`],
  deadline: (at: string) => [`Due ${at}`, `截止 ${at}`],
  signals: ["Between agents", "智能体之间"],
  recipient: ["Recipient", "收件方"],
  anyone: ["To anyone", "全部收件方"],
  noSignal: [
    "Messages, notes and helpers' reports will be listed here.",
    "消息、留言和助手的汇报会显示在这里。",
  ],
  text: ["Whole text", "全文"],
  reader: ["Reader's run", "读取方的运行"],
});

const states = badges<TaskState>({
  waiting: ["Waiting", "等待中"],
  ready: ["Ready", "可开始"],
  claimed: ["Claimed", "已认领", "accent"],
  stopped: ["Stopped", "已停止", "warn"],
  finished: ["Finished", "已完成", "good"],
  dropped: ["Dropped", "已放弃"],
});

export default function TeamPage(): ReactNode {
  const to = useAddress().get("to");
  const plans = useReading("plans");
  const choice = <Filter name="to" label={t.recipient} choices={[["", t.anyone], ...useMinds()]} />;
  return (
    <Page title={titles.team} about={t.about}>
      <Loaded reading={plans}>
        {plans.data?.plans.length === 0 && <List title={t.plans} empty={t.noPlan} />}
        {plans.data?.plans.map((plan) => (
          <PlanCard key={plan.episode} plan={plan} />
        ))}
      </Loaded>
      <List
        title={t.signals}
        actions={choice}
        empty={t.noSignal}
        reading={useReading({ inbox: { address: to } })}
      >
        {({ waiting, read }) =>
          [...waiting, ...read].map((it) => <Signal key={it.id} signal={it} unread={waiting.includes(it)} />)
        }
      </List>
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
      <Stats
        className="ruled"
        rows={[
          [t.finished, `${among("finished")} / ${tasks.length - among("dropped")}`],
          [t.lead, spent(lead_cost), usage(lead_cost)],
          [t.whole, spent(cost), usage(cost)],
        ]}
      />
      <div className="items">
        {tasks
          .toSorted((a, b) => a.node.localeCompare(b.node, "en", { numeric: true }))
          .map((task) => (
            <div key={task.node} className="task" style={indented(task.node.split(".").length - 1)}>
              <TaskItem task={task} />
            </div>
          ))}
      </div>
    </Card>
  );
}

function TaskItem({ task }: { task: Task }): ReactNode {
  const { node, title, state, after, not_before, deadline, runs, cost, evidence } = task;
  const latest = runs.at(-1);
  return (
    <Item
      title={`${node}. ${title}`}
      marks={states[state]}
      actions={latest && spent(cost)}
      notes={smallPrint(
        after.length > 0 && t.after(after.join(", ")),
        not_before && t.notBefore(firing(not_before)),
        deadline && t.deadline(firing(deadline)),
        ...runs.map((run) => <RunLink key={run} run={run} by="name" />),
        evidence && <InspectLink label={words.evidence} id={evidence} />,
        latest && <Link href={`/runs/${latest}/changes`}>{titles.changes}</Link>,
        latest && usage(cost),
      )}
    />
  );
}

function Signal({ signal, unread }: { signal: SignalLine; unread: boolean }): ReactNode {
  const { from, to, kind, first_line, text, session, consumed_by } = signal;
  return (
    <Item
      title={`${from} → ${to}`}
      marks={unread && <Badge tone="accent">{words.unread}</Badge>}
      notes={smallPrint(
        signalKinds[kind],
        <When t={signal.t} />,
        <InspectLink label={t.text} id={text} />,
        toRun(session, words.sender),
        toRun(consumed_by, t.reader),
      )}
    >
      <p>{first_line}</p>
    </Item>
  );
}
