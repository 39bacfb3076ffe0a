import { useState, type ReactNode } from "react";
import { Link } from "wouter";
import { spelledOut } from "../content/inert";
import { Markdown } from "../content/Markdown";
import { Callout, Loaded, Problem, When } from "../design/feedback";
import { Card } from "../design/layout";
import { firing } from "../i18n/format";
import { messages } from "../i18n/messages";
import { words } from "../i18n/vocabulary";
import { ApprovalCard } from "../limits/ApprovalCard";
import { HostMessage } from "../run/HostMessage";
import { RunState } from "../runs/RunTable";
import { useCommand, useReading } from "../wire/readings";
import type { RunSummary, TrialDetail, TrialOutput } from "../wire/schema";
import { useInside } from "./inside";
import { comparing, TrialMark } from "./marks";
import { MomentView } from "./Moment";

const t = messages({
  title: ["What happened in it", "试验中发生的事"],
  nothing: [
    "Nothing yet. Write to the trial's agent, or let time pass.",
    "还没有内容。给试验中的智能体发消息，或让时间流逝。",
  ],
  more: [(n: number) => `Only its latest ${n} runs are shown.`, (n: number) => `只显示最近的 ${n} 次运行。`],
  message: ["Message to the trial", "发给试验的消息"],
  send: ["Send", "发送"],
  anew: ["In a new conversation", "开始新对话"],
  unsent: [(tool: string) => `Not sent: ${tool}`, (tool: string) => `未发送：${tool}`],
  steps: ["Steps", "步骤"],
  compare: ["Compare", "比较"],
});

const RUNS_SHOWN = 30;

/** `onWork` is called once the trial has been given something to do. `children` stand above the message box. */
export function TrialChat({
  detail: {
    trial: { id: trial },
    outputs,
  },
  onWork,
  children,
}: {
  detail: TrialDetail;
  onWork(): void;
  children: ReactNode;
}): ReactNode {
  const reading = useInside(trial, { runs: { limit: RUNS_SHOWN } });
  const approvals = useInside(trial, "approvals").data?.approvals;
  const [text, setText] = useState("");
  const [anew, setAnew] = useState(false);
  const sending = useCommand();
  const latest = reading.data?.runs.find(({ requested }) => requested)?.conversation;

  function send(): void {
    if (!text.trim() || sending.isPending) return;
    sending.mutate(
      { in_trial: { trial, command: { say: { text, conversation: anew ? null : latest } } } },
      {
        onSuccess() {
          setText("");
          setAnew(false);
          onWork();
        },
      },
    );
  }

  return (
    <Card title={t.title} actions={<TrialMark />}>
      <Loaded reading={reading}>
        {({ runs, before }) => (
          <div className="items ruled" role="log">
            {runs.length === 0 && <p className="muted">{t.nothing}</p>}
            {before != null && <p className="muted small">{t.more(RUNS_SHOWN)}</p>}
            {runs.toReversed().map((run) => (
              <Exchange
                key={run.run}
                trial={trial}
                run={run}
                outputs={outputs.filter((it) => it.run === run.run)}
              />
            ))}
          </div>
        )}
      </Loaded>
      <div className="padded stack">
        {approvals?.map((approval) => (
          <ApprovalCard
            key={approval.operation}
            approval={approval}
            inRun
            trial={trial}
            onDecided={() => onWork()}
          />
        ))}
        {children}
        <Problem error={sending.error} />
        <textarea
          rows={2}
          aria-label={t.message}
          placeholder={t.message}
          value={text}
          onChange={({ target }) => setText(target.value)}
          onKeyDown={(event) => {
            const plain = event.key === "Enter" && !event.shiftKey && !event.nativeEvent.isComposing;
            if (!plain || matchMedia("(pointer: coarse)").matches) return;
            event.preventDefault();
            send();
          }}
        />
        <div className="row wrap">
          <button className="primary" disabled={!text.trim() || sending.isPending} onClick={send}>
            {t.send}
          </button>
          {latest && (
            <label className="check">
              <input type="checkbox" checked={anew} onChange={({ target }) => setAnew(target.checked)} />
              {t.anew}
            </label>
          )}
        </div>
      </div>
    </Card>
  );
}

function Exchange({
  trial,
  run,
  outputs,
}: {
  trial: string;
  run: RunSummary;
  outputs: TrialOutput[];
}): ReactNode {
  const [open, setOpen] = useState(false);
  const rounds = useInside(trial, { rounds: { run: run.run } }).data;
  const opening = rounds?.opening;
  const notes = [rounds?.prelude, ...(rounds?.turns ?? [])].flatMap((part) => part?.notes ?? []);
  const steers = notes.flatMap((note) => ("arrived" in note && !note.arrived.kind ? note.arrived : []));
  const said = [
    ...steers.map(({ at, said: text }) => ({ at, view: <p className="message prose">{text}</p> })),
    ...outputs.map(({ at, tool, text }) => ({
      at,
      view: tool ? (
        <div className="stack tight">
          <strong className="small">{t.unsent(tool)}</strong>
          <pre className="text bounded">{spelledOut(text)}</pre>
        </div>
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
      <footer className="row wrap muted small">
        <RunState run={run} />
        {run.name} · <When t={run.started} as={firing} />
        <button className="quiet" aria-expanded={open} onClick={() => setOpen(!open)}>
          {t.steps}
        </button>
        <Link href={comparing({ trial, run: run.run })}>{t.compare}</Link>
      </footer>
      {open && <Steps trial={trial} run={run.run} />}
    </article>
  );
}

function Steps(at: { trial: string; run: string }): ReactNode {
  return (
    <Loaded reading={useReading({ difference: { a: at, b: at } })}>
      {({ a }) =>
        a.length ? a.map((moment, index) => <MomentView key={index} moment={moment} />) : words.none
      }
    </Loaded>
  );
}
