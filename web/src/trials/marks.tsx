import { FlaskConical } from "lucide-react";
import type { ReactNode } from "react";
import { Badge, Spinner } from "../design/feedback";
import { messages } from "../i18n/messages";
import type { Evaluation, EvaluationVerdict, RunAt, TrialKind } from "../wire/schema";
import "./trials.css";

const t = messages({ trial: ["Trial", "试验"] });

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

export const verdictTones = {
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
    <Badge tone={conclusion ? verdictTones[conclusion.verdict] : "accent"}>
      {!conclusion && <Spinner />}
      {verdictText(evaluation)}
    </Badge>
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
export function runText({ trial, run }: RunAt): string {
  return trial ? `${trial}/${run}` : run;
}

export function comparing(a: RunAt, b?: RunAt): string {
  return `/compare?${new URLSearchParams({ a: runText(a), ...(b && { b: runText(b) }) })}`;
}
