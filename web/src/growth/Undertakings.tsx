import type { ReactNode } from "react";
import { useLocation } from "wouter";
import { LinkButton } from "../design/buttons";
import { CommandButton, StopButton } from "../design/commands";
import { When } from "../design/feedback";
import { Item, smallPrint } from "../design/lists";
import { spent } from "../i18n/format";
import { messages } from "../i18n/messages";
import { words } from "../i18n/vocabulary";
import { Approvals } from "../limits/ApprovalCard";
import { Adopt } from "../programs/Adopt";
import { programsAt } from "../programs/names";
import { toRun } from "../runs/RunLink";
import { RunState } from "../runs/RunTable";
import { EvaluationItem } from "../trials/marks";
import { variant } from "../wire/host";
import { useReading } from "../wire/readings";
import type { Agent, Undertaking, UndertakingKind } from "../wire/schema";

const t = messages({
  candidate: ["Its program has passed the check, and waits for you.", "它的程序已通过检查，等待你的决定。"],
  meet: ["Meet it in a trial", "在试验中见见它"],
  source: ["Read its program", "查看它的程序"],
});

const kinds: Record<UndertakingKind, string> = messages({
  birth: ["Birth", "诞生"],
  migration: ["Migration", "迁移"],
  repair: ["Repair", "修复"],
  study: ["A study that you asked for", "你要求的研习"],
  learning: ["A round of learning", "一轮学习"],
  practice: ["A run that went on to experiment", "转入试验的运行"],
});

/** Work on the agent itself: each stage so far, and each evaluation's verdict. */
export function UndertakingRow({ agent, ...undertaking }: Undertaking & { agent: Agent }): ReactNode {
  const { run, kind, started, completion, log, evaluations, candidate } = undertaking;
  const summary = useReading({ run: { run } }).data;
  return (
    <Item
      title={kinds[kind]}
      marks={summary && <RunState run={summary} />}
      notes={smallPrint(<When t={started} />, summary && `${words.cost}: ${spent(summary.cost)}`, toRun(run))}
      actions={!completion && <StopButton run={run} />}
    >
      <div role="log">
        <ol className="steps prose">
          {log.map((line, index) => (
            <li key={index}>{line}</li>
          ))}
        </ol>
      </div>
      {evaluations.map((evaluation) => (
        <EvaluationItem key={evaluation.id} evaluation={evaluation} />
      ))}
      {candidate && kind !== "birth" && <Candidate agent={agent} artifact={candidate} />}
      <Approvals where={(it) => [it.run, ...it.ancestors].includes(run)} />
    </Item>
  );
}

/** A program that is left for the owner to review. `children` are other things to do about it. */
export function Candidate(props: { agent: Agent; artifact: string; children?: ReactNode }): ReactNode {
  const { agent, artifact, children } = props;
  const [, navigate] = useLocation();
  return (
    <>
      <strong role="status">{t.candidate}</strong>
      <Adopt agent={agent} artifact={artifact}>
        <CommandButton
          label={t.meet}
          command={{ create_trial: { agent: agent.id, change: { program: artifact } } }}
          onDone={(answer) => navigate(`/trials/${variant(answer, "trial")!.trial.id}`)}
        />
        <LinkButton to={programsAt(agent.id, "edit", { from: artifact })} label={t.source} />
        {children}
      </Adopt>
    </>
  );
}
