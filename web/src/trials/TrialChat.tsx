import type { UseQueryResult } from "@tanstack/react-query";
import { useState, type ReactNode } from "react";
import { Link } from "wouter";
import { enterSends } from "../chat/Composer";
import { spelledOut } from "../content/inert";
import { Markdown } from "../content/Markdown";
import { Callout } from "../design/feedback";
import { Check } from "../design/fields";
import { CommandForm } from "../design/forms";
import { Card } from "../design/layout";
import { Item, Items, smallPrint } from "../design/lists";
import { firing } from "../i18n/format";
import { messages } from "../i18n/messages";
import { words } from "../i18n/vocabulary";
import { ApprovalCard } from "../limits/ApprovalCard";
import { HostMessage } from "../run/HostMessage";
import { RunState } from "../runs/RunTable";
import { ask, type AnswerTo } from "../wire/host";
import { useDerived } from "../wire/readings";
import type { Query, RunSummary, TrialOutput } from "../wire/schema";
import { comparing, TrialMark } from "./marks";

const t = messages({
  title: ["What happened in it", "试验中发生的事"],
  nothing: [
    "Nothing yet. Write to the trial's agent, or let time pass.",
    "还没有内容。给试验中的智能体发消息，或让时间流逝。",
  ],
  more: (n: number) => [`Only its latest ${n} runs are shown.`, `只显示最近的 ${n} 次运行。`],
  message: ["Message to the trial", "发给试验的消息"],
  anew: ["In a new conversation", "开始新对话"],
  unsent: (tool: string) => [`Not sent: ${tool}`, `未发送：${tool}`],
  steps: ["Its steps", "查看步骤"],
});

const RUNS_SHOWN = 30;

/** A trial's own answer to an ordinary query. */
export function useInside<const Q extends Query>(trial: string, query: Q): UseQueryResult<AnswerTo<Q>> {
  return useDerived(
    ["live", "inside", trial, query],
    () => ask({ in_trial: { trial, query } }) as Promise<AnswerTo<Q>>,
  );
}

/** `onWork` is called once the trial has been given something to do. `children` stand above the message box. */
export function TrialChat(props: {
  trial: string;
  outputs: TrialOutput[];
  onWork(): void;
  children: ReactNode;
}): ReactNode {
  const { trial, outputs, onWork, children } = props;
  const reading = useInside(trial, { runs: { limit: RUNS_SHOWN } });
  const approvals = useInside(trial, "approvals").data?.approvals;
  const [sent, setSent] = useState(0);
  const latest = reading.data?.runs.find(({ requested }) => requested)?.conversation;
  return (
    <Card title={t.title} actions={<TrialMark />}>
      <div className="ruled" role="log">
        <Items reading={reading} empty={t.nothing} about={reading.data?.before != null && t.more(RUNS_SHOWN)}>
          {({ runs }) =>
            runs
              .toReversed()
              .map((run) => <Exchange key={run.run} trial={trial} run={run} outputs={outputs} />)
          }
        </Items>
      </div>
      <div className="padded stack">
        {approvals?.map((it) => (
          <ApprovalCard key={it.operation} approval={it} inRun trial={trial} onDecided={() => onWork()} />
        ))}
        {children}
        <CommandForm
          key={sent}
          submit={words.send}
          beside={latest && <Check label={t.anew} name="anew" />}
          command={(entries) => {
            const say = { text: entries.exact("text"), conversation: entries.ticked("anew") ? null : latest };
            return { in_trial: { trial, command: { say } } };
          }}
          onDone={() => (setSent(sent + 1), onWork())}
        >
          <textarea
            name="text"
            rows={2}
            required
            autoFocus={sent > 0}
            aria-label={t.message}
            placeholder={t.message}
            onKeyDown={enterSends()}
          />
        </CommandForm>
      </div>
    </Card>
  );
}

function Exchange(props: { trial: string; run: RunSummary; outputs: TrialOutput[] }): ReactNode {
  const { trial, run } = props;
  const outputs = props.outputs.filter((it) => it.run === run.run);
  const rounds = useInside(trial, { rounds: { run: run.run } }).data;
  const opening = rounds?.opening;
  const notes = [rounds?.prelude, ...(rounds?.turns ?? [])].flatMap((part) => part?.notes ?? []);
  const steers = notes.flatMap((note) => ("arrived" in note && !note.arrived.kind ? note.arrived : []));
  const said = [
    ...steers.map(({ at, said: text }) => ({ at, view: <p className="message prose">{text}</p> })),
    ...outputs.map(({ at, tool, text }) => ({
      at,
      view: tool ? (
        <Item title={t.unsent(tool)}>
          <pre className="text bounded">{spelledOut(text)}</pre>
        </Item>
      ) : (
        <Markdown text={text} />
      ),
    })),
  ];
  return (
    <article className="stack">
      {opening?.dispatched_by === "host" ? (
        <HostMessage text={opening.task} at={opening.t} />
      ) : (
        <p className={run.parent ? "muted prose bounded" : "message prose"}>{opening?.task ?? run.task}</p>
      )}
      {said
        .toSorted((a, b) => a.at - b.at)
        .map(({ at, view }) => (
          <div key={at} className="stack">
            {view}
          </div>
        ))}
      {rounds?.closing?.reason && <Callout tone="bad">{rounds.closing.reason}</Callout>}
      {smallPrint(
        <RunState run={run} />,
        run.name,
        firing(run.started),
        <Link href={comparing({ trial, run: run.run })}>{t.steps}</Link>,
      )}
    </article>
  );
}
