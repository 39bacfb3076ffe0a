import { Square } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { Badge, Spinner, When } from "../design/feedback";
import { CommandButton } from "../design/forms";
import { spent } from "../i18n/format";
import { messages } from "../i18n/messages";
import { words } from "../i18n/vocabulary";
import { ApprovalCard } from "../limits/ApprovalCard";
import { RunState } from "../runs/RunTable";
import { changeText } from "../trials/Change";
import { Verdict } from "../trials/marks";
import { useReading } from "../wire/readings";
import type { Undertaking, UndertakingKind } from "../wire/schema";
import "./growth.css";

const t = messages({ adopted: ["Adopted", "已采用"] });

const kinds: Record<UndertakingKind, string> = messages({
  birth: ["Birth", "诞生"],
  migration: ["Migration", "迁移"],
  repair: ["Repair", "修复"],
  study: ["A study that you asked for", "你要求的研习"],
  learning: ["A round of learning", "一轮学习"],
  practice: ["A run that went on to experiment", "转入试验的运行"],
});

/** Work on the agent itself: each stage so far, and each evaluation's verdict. */
export function UndertakingRow({
  undertaking,
  children,
}: {
  undertaking: Undertaking;
  children?: ReactNode;
}): ReactNode {
  const { run, kind, started, completion, log, evaluations } = undertaking;
  const summary = useReading({ run: { run } }).data;
  const approvals = useReading("approvals").data?.approvals.filter((it) =>
    [it.run, ...it.ancestors].includes(run),
  );
  return (
    <div className="stack tight" role="group" aria-label={kinds[kind]}>
      <div className="row wrap">
        <strong>{kinds[kind]}</strong>
        {summary ? <RunState run={summary} /> : <Spinner />}
        <span className="lead muted small">
          <When t={started} />
          {summary && ` · ${words.cost}: ${spent(summary.cost)}`}
        </span>
        <Link className="small" href={`/runs/${run}`}>
          {words.openRun}
        </Link>
        {!completion && (
          <CommandButton className="danger" command={{ control: { target: { run }, action: "abort" } }}>
            <Square />
            {words.stop}
          </CommandButton>
        )}
      </div>
      <ol className="stage-log" role="log">
        {log.map((line, index) => (
          <li key={index} className="prose">
            {line}
          </li>
        ))}
      </ol>
      {evaluations.map((evaluation) => (
        <div key={evaluation.id} className="row wrap small">
          <Verdict evaluation={evaluation} />
          <Link href={`/evaluations/${evaluation.id}`}>{changeText(evaluation.change)}</Link>
          {evaluation.adopted != null && <Badge tone="accent">{t.adopted}</Badge>}
        </div>
      ))}
      {children}
      {approvals?.map((approval) => (
        <ApprovalCard key={approval.operation} approval={approval} />
      ))}
    </div>
  );
}
