import { useEffect, useRef, useState, type ReactNode } from "react";
import { Redirect } from "wouter";
import { DialogButton } from "../design/Dialog";
import { Callout, Loaded } from "../design/feedback";
import { Checks, TextField } from "../design/fields";
import { CommandForm, Entries } from "../design/forms";
import { count, money, roughly } from "../i18n/format";
import { messages } from "../i18n/messages";
import { words } from "../i18n/vocabulary";
import { Errand } from "../setup/Errand";
import { variant } from "../wire/host";
import { useReading, useSnapshot } from "../wire/readings";
import type { Agent, EvaluationRules, KeptSuite, NewEvaluation } from "../wire/schema";
import { ChangeFields, changeOf } from "./Change";

const t = messages({
  evaluate: ["Evaluate", "评估"],
  start: ["Start", "开始"],
  repeats: ["Repeats", "重复次数"],
  margin: ["Margin, in points", "容差（百分点）"],
  confidence: ["Confidence, in percent", "置信度（%）"],
  about: (usd: string) => [`Estimated cost: ${usd}`, `预计费用：${usd}`],
  size: (attempts: string, calls: string, tokens: string) => [
    `Attempts: ${attempts}. About ${calls} model calls and ${tokens} tokens.`,
    `共 ${attempts} 次尝试，约 ${calls} 次模型调用、${tokens} Token。`,
  ],
  basis: (measured: number, cases: number) => [
    `Cases that have been run before: ${measured} of ${cases}.${measured < cases ? " For the rest this is a rough guess." : ""}`,
    `${cases} 个用例中有 ${measured} 个以前运行过。${measured < cases ? "其余只是粗略估算。" : ""}`,
  ],
  unknown: (tools: string) => [
    `The cases name tools that the agent does not have: ${tools}.`,
    `用例提到了智能体没有的工具：${tools}。`,
  ],
  paired: (repeats: number, margin: number, confidence: number) => [
    `Repeats on each side: ${repeats}. The candidate meets if, with ${confidence}% confidence, it is at most ${margin} points worse.`,
    `每一方重复 ${repeats} 次。若有 ${confidence}% 的把握认为候选至多差 ${margin} 个百分点，即为达标。`,
  ],
  alone: (repeats: number) => [
    `Repeats: ${repeats}. There is no comparison: every attempt must pass.`,
    `重复 ${repeats} 次。不做比较，每次尝试都必须通过。`,
  ],
  noSuite: [
    "Choose at least one suite: its cases are what is run.",
    "请至少选择一个用例集，评估运行的就是其中的用例。",
  ],
  oneCase: [
    "One case is too few to show that a change is no worse, so the verdict cannot be “Meets”. Add a case, or choose another suite too.",
    "只有一个用例不足以证明改动不会变差，因此结论不可能是“达标”。请再添加一个用例，或多选一个用例集。",
  ],
});

const SETTLE_MS = 250;

export function rulesText({ compare, repeats, margin, confidence }: EvaluationRules): string {
  return compare ? t.paired(repeats, margin, confidence) : t.alone(repeats);
}

interface Props {
  agent: Agent;
  /** What is chosen at first. The default is the agent's own suites or, with none, `everyday`. */
  suite?: string;
  artifact?: string;
}

export function EvaluateButton({ label = t.evaluate, ...props }: Props & { label?: string }): ReactNode {
  return (
    <DialogButton label={label}>
      <EvaluateForm {...props} />
    </DialogButton>
  );
}

function evaluationOf(entries: Entries): NewEvaluation {
  return {
    suites: entries.all("suites"),
    candidate: changeOf(entries),
    repeats: entries.number("repeats"),
    margin: entries.number("margin"),
    confidence: entries.number("confidence"),
  };
}

function EvaluateForm({ agent, suite, artifact }: Props): ReactNode {
  const kept = useReading({ suites: { agent: agent.id } });
  // The estimate must be for what the form will send, so its fields are there before it is first read.
  const built = useReading({ programs: { agent: agent.id } });
  if (!built.data || !kept.data)
    return <Loaded reading={built.data ? kept : { ...built, data: undefined }} />;
  const { suites } = kept.data;
  const own = suites.flatMap((it) => (it.agent ? it.suite.name : []));
  const first = suite ? [suite] : own.length ? own : ["everyday"];
  return (
    <CommandForm
      submit={t.start}
      command={(entries) => ({ evaluate: { agent: agent.id, evaluation: evaluationOf(entries) } })}
      result={(answer) => <Starting run={variant(answer, "started")!.run} />}
    >
      <Foreseen agent={agent.id} suites={suites}>
        <Checks
          label={words.suites}
          name="suites"
          choices={suites.map((it) => it.suite.name)}
          ticked={(name) => first.includes(name)}
        />
        <ChangeFields agent={agent} artifact={artifact} />
        <div className="columns narrow">
          <TextField label={t.repeats} name="repeats" type="number" min={1} max={100} optional />
          <TextField label={t.margin} name="margin" type="number" min={0} max={50} optional />
          <TextField label={t.confidence} name="confidence" type="number" min={80} max={99} optional />
        </div>
      </Foreseen>
    </CommandForm>
  );
}

/** Says, under the fields, what is amiss with what they hold and, while that is complete, what it would cost. */
function Foreseen(props: { agent: string; suites: KeptSuite[]; children: ReactNode }): ReactNode {
  const { agent, suites, children } = props;
  const fields = useRef<HTMLDivElement>(null);
  const [edits, setEdits] = useState(0);
  const [warning, setWarning] = useState("");
  const [evaluation, setEvaluation] = useState<NewEvaluation>();
  useEffect(() => {
    const form = fields.current!.closest("form")!;
    const entries = Entries.of(form);
    const cases = suites.flatMap(({ suite }) =>
      entries.all("suites").includes(suite.name) ? suite.cases : [],
    ).length;
    form.querySelector("input")?.setCustomValidity(cases ? "" : t.noSuite);
    setWarning(cases === 0 ? t.noSuite : cases === 1 && entries.text("change") ? t.oneCase : "");
    const timer = setTimeout(
      () => setEvaluation(form.checkValidity() ? evaluationOf(Entries.of(form)) : undefined),
      edits && SETTLE_MS,
    );
    return () => clearTimeout(timer);
  }, [edits, suites]);
  return (
    <div className="stack" ref={fields} onChange={() => setEdits(edits + 1)}>
      {children}
      <div className="stack" role="status">
        {warning && <Callout tone="warn">{warning}</Callout>}
        {evaluation && <Estimate agent={agent} evaluation={evaluation} />}
      </div>
    </div>
  );
}

function Estimate(question: { agent: string; evaluation: NewEvaluation }): ReactNode {
  return (
    <Loaded reading={useSnapshot({ estimate: question })}>
      {({ rules, cases, measured, attempts, calls, tokens, usd, unknown_tools }) => (
        <Callout>
          <strong>{t.about(money(usd))}</strong>
          <p>{t.size(count(attempts), count(calls), roughly(tokens))}</p>
          <p>{t.basis(measured, cases)}</p>
          {unknown_tools.length > 0 && <strong>{t.unknown(unknown_tools.join(", "))}</strong>}
          <p className="muted">{rulesText(rules)}</p>
        </Callout>
      )}
    </Loaded>
  );
}

/** Goes to the evaluation once its run has begun it. */
function Starting({ run }: { run: string }): ReactNode {
  const id = useReading({ evaluations: { run } }).data?.evaluations[0]?.id;
  return id ? <Redirect to={`/evaluations/${id}`} /> : <Errand run={run} quiet />;
}
