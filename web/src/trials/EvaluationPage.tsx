import type { ReactNode } from "react";
import { Link, Redirect, useParams } from "wouter";
import { UnifiedDiff } from "../content/Diff";
import { LinkButton } from "../design/buttons";
import { ConfirmButton, StopButton } from "../design/commands";
import { Badge, Meter, When } from "../design/feedback";
import { Card, Page, Panel, Table } from "../design/layout";
import { Aside, badges, List, smallPrint } from "../design/lists";
import { elapsed, roughly, spent } from "../i18n/format";
import { messages } from "../i18n/messages";
import { words } from "../i18n/vocabulary";
import { ScopeName } from "../limits/scopes";
import { toRun } from "../runs/RunLink";
import { useErrand } from "../setup/Errand";
import { useReading } from "../wire/readings";
import type { CaseAttempt, CaseResult, Evaluation } from "../wire/schema";
import { ChangeDiff, changeText, UndoButton } from "./Change";
import { rulesText } from "./EvaluateForm";
import { AdoptedMark, comparing, passed, sides, Verdict, verdictText } from "./marks";

const t = messages({
  title: ["Evaluation", "评估"],
  verdict: ["Verdict", "结论"],
  progress: ["Attempts judged", "已判定的尝试"],
  adopt: ["Adopt the change", "采用这项改动"],
  adopting: (verdict: string) => [
    `The change is made to the real agent. Its verdict is: ${verdict}.`,
    `这项改动将应用到真实的智能体。评估结论：${verdict}。`,
  ],
  difference: (observed: string, low: string, high: string) => [
    `The candidate's pass rate less the baseline's: ${observed} points, between ${low} and ${high}.`,
    `候选与基线的通过率之差：${observed} 个百分点，区间为 ${low} 到 ${high}。`,
  ],
  passed: ["Passed", "通过"],
  broken: ["Broke a condition:", "违反条件："],
  cases: ["Cases", "用例"],
  trial: ["Its trial", "查看试验"],
  side: ["Side", "对象"],
});

const states = badges({
  passed: ["Passed", "通过", "good"],
  failed: ["Failed", "未通过", "bad"],
  spoiled: ["Did not count", "未计入", "warn"],
  labelled: ["Model-labelled", "由模型判定"],
});

export default function EvaluationPage(): ReactNode {
  const { evaluation } = useParams<{ evaluation?: string }>();
  return evaluation ? <Read key={evaluation} id={evaluation} /> : <Redirect to="/trials" replace />;
}

function Read({ id }: { id: string }): ReactNode {
  const reading = useReading({ evaluation: { evaluation: id } });
  const [errand, follow] = useErrand();
  const it = reading.data;
  return (
    <Page
      title={t.title}
      about={
        it &&
        smallPrint(
          <ScopeName scope={{ agent: it.agent }} />,
          it.suites.length > 0 && <Link href={`/trials?agent=${it.agent}`}>{it.suites.join(", ")}</Link>,
          <When t={it.started} />,
          toRun(it.run),
        )
      }
      actions={
        it && (
          <>
            {!it.conclusion && <StopButton run={it.run} />}
            <AdoptedMark evaluation={it} />
            {it.undo != null && <UndoButton change={it.undo} onDone={follow} />}
            {it.conclusion && it.change && it.adopted == null && (
              <ConfirmButton
                className={it.conclusion.verdict === "meets" ? "primary" : ""}
                command={{ adopt_change: { evaluation: id } }}
                label={t.adopt}
                consequence={t.adopting(verdictText(it))}
                onDone={follow}
              >
                {it.diff != null && <UnifiedDiff patch={it.diff} />}
              </ConfirmButton>
            )}
          </>
        )
      }
      reading={reading}
    >
      {errand}
      {it && <Shown evaluation={it} />}
    </Page>
  );
}

function Shown({ evaluation }: { evaluation: Evaluation }): ReactNode {
  const { agent, change, diff, rules, done, total, conclusion, baseline, candidate, cases } = evaluation;
  const range = conclusion?.difference;
  const scores = [
    ...(baseline ? [{ side: sides.baseline, ...baseline }] : []),
    { side: change ? sides.candidate : words.agent, ...candidate },
  ];
  return (
    <>
      <Card title={t.verdict} actions={<Verdict evaluation={evaluation} />}>
        <div className="padded stack ruled" role="status">
          {conclusion ? (
            <p className="prose">{conclusion.reason}</p>
          ) : (
            <Meter label={t.progress} used={done} of={total} />
          )}
          {range && <p>{t.difference(signed(range.observed), signed(range.low), signed(range.high))}</p>}
          <p className="muted small">{rulesText(rules)}</p>
        </div>
        <Table
          rows={scores}
          id={({ side }) => side}
          columns={[
            { title: t.side, cell: ({ side }) => <strong>{side}</strong> },
            { title: t.passed, kind: "end", cell: (score) => passed(score) },
            { title: words.cost, kind: "end", cell: ({ cost }) => spent(cost) },
            { title: words.tokens, kind: "end extra", cell: ({ cost }) => roughly(cost.tokens) },
            { title: words.duration, kind: "end", cell: ({ took_ms }) => elapsed(took_ms) },
          ]}
        />
      </Card>
      {change && (
        <Panel title={changeText(change)}>
          {diff == null ? <ChangeDiff agent={agent} change={change} /> : <UnifiedDiff patch={diff} />}
        </Panel>
      )}
      <List title={t.cases}>
        {cases.map((result, index) => (
          <CaseRow key={index} result={result} compared={rules.compare} />
        ))}
      </List>
    </>
  );
}

const signed = (points: number): string => `${points > 0 ? "+" : ""}${points.toFixed(1)}`.replace("-", "−");

function CaseRow({ result, compared }: { result: CaseResult; compared: boolean }): ReactNode {
  const shown = compared ? (["baseline", "candidate"] as const) : (["candidate"] as const);
  const pair = result.candidate.flatMap(({ repeat, trial, run }) => {
    const other = result.baseline.find((attempt) => attempt.repeat === repeat);
    return trial && run && other?.trial && other.run
      ? comparing({ trial: other.trial, run: other.run }, { trial, run })
      : [];
  })[0];
  const scores = shown.map((side) => {
    const counted = result[side].filter(({ fault }) => !fault);
    const score = { passed: counted.filter((it) => it.passed).length, attempts: counted.length };
    return (
      <Badge key={side} tone={!score.attempts ? "plain" : score.passed === score.attempts ? "good" : "bad"}>
        {compared && sides[side]} {passed(score)}
      </Badge>
    );
  });
  const labelled = shown.some((side) => result[side].some((it) => it.model_labelled));
  return (
    <Aside
      title={
        <>
          <strong>{result.name}</strong> {scores} {labelled && states.labelled}
        </>
      }
    >
      <div className="columns medium">
        {shown.map((side) => (
          <div key={side} className="stack tight">
            {compared && <h3>{sides[side]}</h3>}
            {result[side].map((attempt) => (
              <Attempt key={attempt.repeat} attempt={attempt} />
            ))}
          </div>
        ))}
      </div>
      <div>{pair && <LinkButton to={pair} label={words.sides} />}</div>
    </Aside>
  );
}

function Attempt({ attempt }: { attempt: CaseAttempt }): ReactNode {
  const { fault, failures, broken, reply, cost, took_ms, trial } = attempt;
  return (
    <div className="small">
      {smallPrint(
        states[fault ? "spoiled" : attempt.passed ? "passed" : "failed"],
        attempt.model_labelled && states.labelled,
        `${words.cost}: ${spent(cost)}`,
        elapsed(took_ms),
        trial && <Link href={`/trials/${trial}`}>{t.trial}</Link>,
      )}
      {[fault, ...broken.map((condition) => `${t.broken} ${condition}`), ...failures].map(
        (why, index) => why && <p key={index}>{why}</p>,
      )}
      {reply && <p className="muted prose">“{reply}”</p>}
    </div>
  );
}
