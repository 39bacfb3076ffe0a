import { FlaskConical } from "lucide-react";
import type { ReactNode } from "react";
import { Badge, When } from "../design/feedback";
import { Item, smallPrint } from "../design/lists";
import { count } from "../i18n/format";
import { messages } from "../i18n/messages";
import { ScopeName } from "../limits/scopes";
import type { Evaluation, EvaluationVerdict, RunAt, Score, TrialKind } from "../wire/schema";
import { changeText } from "./Change";
import "./trials.css";

const t = messages({ trial: ["Trial", "试验"], adopted: ["Adopted", "已采用"] });

export const sides = messages({ baseline: ["Baseline", "基线"], candidate: ["Candidate", "候选"] });

export const trialKinds: Record<TrialKind, string> = messages({
  sandbox: ["Sandbox", "沙盒"],
  replay: ["Replay", "回放"],
  re_evaluation: ["Re-evaluation", "重新评估"],
  counterfactual: ["Counterfactual", "反事实"],
  case: ["Attempt at a case", "用例尝试"],
});

const verdicts: Record<EvaluationVerdict, string> = messages({
  meets: ["Meets", "达标"],
  regressed: ["Regressed", "退步"],
  insufficient_evidence: ["Insufficient evidence", "证据不足"],
  invalid: ["Invalid", "无效"],
});
const alone: Partial<typeof verdicts> = messages({
  meets: ["All passed", "全部通过"],
  regressed: ["Some failed", "部分失败"],
});

const verdictTones = {
  meets: "good",
  regressed: "bad",
  insufficient_evidence: "warn",
  invalid: "plain",
} as const;

export function verdictText({ rules, conclusion, done, total }: Evaluation): string {
  if (!conclusion) return `${done} / ${total}`;
  return (!rules.compare && alone[conclusion.verdict]) || verdicts[conclusion.verdict];
}

export function Verdict({ evaluation }: { evaluation: Evaluation }): ReactNode {
  const { conclusion } = evaluation;
  return (
    <Badge tone={conclusion ? verdictTones[conclusion.verdict] : "busy"}>{verdictText(evaluation)}</Badge>
  );
}

export function passed(score: Pick<Score, "passed" | "attempts">): string {
  return `${count(score.passed)} / ${count(score.attempts)}`;
}

export function AdoptedMark({ evaluation: { adopted } }: { evaluation: Evaluation }): ReactNode {
  return (
    adopted != null && (
      <Badge tone="accent">
        {t.adopted} <When t={adopted} />
      </Badge>
    )
  );
}

export function EvaluationItem({ evaluation }: { evaluation: Evaluation }): ReactNode {
  const { id, change, agent, suites, started, baseline, candidate } = evaluation;
  return (
    <Item
      title={changeText(change)}
      href={`/evaluations/${id}`}
      marks={<AdoptedMark evaluation={evaluation} />}
      actions={<Verdict evaluation={evaluation} />}
      notes={smallPrint(
        <ScopeName scope={{ agent }} />,
        <When t={started} />,
        suites.join(", "),
        baseline && `${sides.baseline} ${passed(baseline)}`,
        `${sides.candidate} ${passed(candidate)}`,
      )}
    />
  );
}

export function TrialMark(): ReactNode {
  return (
    <span className="badge trial-mark">
      <FlaskConical />
      {t.trial}
    </span>
  );
}

/** A run in a trial is written TRIAL/RUN, as on the command line. */
function runText({ trial, run }: RunAt): string {
  return trial ? `${trial}/${run}` : run;
}

export function comparing(a: RunAt, b?: RunAt): string {
  return `/compare?${new URLSearchParams({ a: runText(a), ...(b && { b: runText(b) }) })}`;
}
