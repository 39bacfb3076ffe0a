import { useEffect, useRef, useState, type ReactNode } from "react";
import { useLocation } from "wouter";
import { DialogButton } from "../design/Dialog";
import { Callout, Loaded } from "../design/feedback";
import { CommandForm, Entries, Field } from "../design/forms";
import { count, money, roughly } from "../i18n/format";
import { messages } from "../i18n/messages";
import { titles } from "../i18n/titles";
import { Errand } from "../setup/Errand";
import { variant } from "../wire/host";
import { useReading, useSnapshot } from "../wire/readings";
import type { Agent, EvaluationRules, NewEvaluation } from "../wire/schema";
import { ChangeFields, changeOf } from "./Change";

const t = messages({
  evaluate: ["Evaluate", "评估"],
  start: ["Start", "开始"],
  repeats: ["Repeats", "重复次数"],
  margin: ["Margin, in points", "容差（百分点）"],
  confidence: ["Confidence, in percent", "置信度（%）"],
  about: [(usd: string) => `Estimated cost: ${usd}`, (usd: string) => `预计费用：${usd}`],
  size: [
    (attempts: string, calls: string, tokens: string) =>
      `Attempts: ${attempts}. About ${calls} model calls and ${tokens} tokens.`,
    (attempts: string, calls: string, tokens: string) =>
      `共 ${attempts} 次尝试，约 ${calls} 次模型调用、${tokens} Token。`,
  ],
  basis: [
    (measured: number, cases: number) =>
      `Cases that have been run before: ${measured} of ${cases}.${measured < cases ? " For the rest this is a rough guess." : ""}`,
    (measured: number, cases: number) =>
      `${cases} 个用例中有 ${measured} 个以前运行过。${measured < cases ? "其余只是粗略估算。" : ""}`,
  ],
  unknown: [
    (tools: string) => `The cases name tools that the agent does not have: ${tools}.`,
    (tools: string) => `用例提到了智能体没有的工具：${tools}。`,
  ],
  paired: [
    (repeats: number, margin: number, confidence: number) =>
      `Repeats on each side: ${repeats}. The candidate meets if, with ${confidence}% confidence, it is at most ${margin} points worse.`,
    (repeats: number, margin: number, confidence: number) =>
      `每一方重复 ${repeats} 次。若有 ${confidence}% 的把握认为候选至多差 ${margin} 个百分点，即为达标。`,
  ],
  alone: [
    (repeats: number) => `Repeats: ${repeats}. There is no comparison: every attempt must pass.`,
    (repeats: number) => `重复 ${repeats} 次。不做比较，每次尝试都必须通过。`,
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

export function EvaluateButton(props: Props): ReactNode {
  return (
    <DialogButton label={t.evaluate} title={t.evaluate}>
      {() => <EvaluateForm {...props} />}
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

export function EvaluateForm({ agent, suite, artifact }: Props): ReactNode {
  const [run, setRun] = useState<string>();
  const kept = useReading({ suites: { agent: agent.id } });
  // The estimate must be for what the form will send, so its fields are there before it is first read.
  const built = useReading({ programs: { agent: agent.id } });
  if (run) return <Starting run={run} />;
  return (
    <Loaded reading={built.data ? kept : { ...built, data: undefined }}>
      {({ suites }) => (
        <CommandForm
          submit={t.start}
          command={(entries) => ({ evaluate: { agent: agent.id, evaluation: evaluationOf(entries) } })}
          onDone={(answer) => setRun(variant(answer, "started")!.run)}
        >
          <Estimated agent={agent.id}>
            <div className="field" role="group" aria-label={titles.suites}>
              <span>{titles.suites}</span>
              <div className="row wrap notes">
                {suites.map(({ agent: own, suite: { name } }) => (
                  <label key={name} className="check">
                    <input
                      name="suites"
                      type="checkbox"
                      value={name}
                      defaultChecked={
                        suite
                          ? name === suite
                          : own != null || (name === "everyday" && suites.every((it) => !it.agent))
                      }
                    />
                    {name}
                  </label>
                ))}
              </div>
            </div>
            <ChangeFields agent={agent} artifact={artifact} />
            <div className="columns narrow">
              <Field label={t.repeats} optional>
                <input name="repeats" type="number" min={1} />
              </Field>
              <Field label={t.margin} optional>
                <input name="margin" type="number" min={0} />
              </Field>
              <Field label={t.confidence} optional>
                <input name="confidence" type="number" min={1} max={99} />
              </Field>
            </div>
          </Estimated>
        </CommandForm>
      )}
    </Loaded>
  );
}

/** Shows, under the fields, the estimate for what they hold while that is complete. */
function Estimated({ agent, children }: { agent: string; children: ReactNode }): ReactNode {
  const fields = useRef<HTMLDivElement>(null);
  const [edits, setEdits] = useState(0);
  const [evaluation, setEvaluation] = useState<NewEvaluation>();
  useEffect(() => {
    const form = fields.current!.closest("form")!;
    const timer = setTimeout(
      () => setEvaluation(form.checkValidity() ? evaluationOf(new Entries(new FormData(form))) : undefined),
      edits && SETTLE_MS,
    );
    return () => clearTimeout(timer);
  }, [edits]);
  return (
    <div className="stack" ref={fields} onChange={() => setEdits(edits + 1)}>
      {children}
      <div role="status">{evaluation && <Estimate agent={agent} evaluation={evaluation} />}</div>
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
  const [, navigate] = useLocation();
  const id = useReading({ evaluations: { run } }).data?.evaluations[0]?.id;
  useEffect(() => {
    if (id) navigate(`/evaluations/${id}`);
  }, [id, navigate]);
  return <Errand run={run} quiet />;
}
