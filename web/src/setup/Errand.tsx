import { Check } from "lucide-react";
import { useState, type ReactNode } from "react";
import { StopButton } from "../design/commands";
import { Callout, Loaded, Meter, Spinner } from "../design/feedback";
import { completions, words } from "../i18n/vocabulary";
import { Approvals } from "../limits/ApprovalCard";
import { toRun } from "../runs/RunLink";
import { useDraft } from "../wire/drafts";
import { variant } from "../wire/host";
import type { Rounds } from "../wire/rounds";
import type { Answer, RunId } from "../wire/schema";
import { useRounds } from "../wire/useRounds";
import "./setup.css";

interface Manner {
  /** It may end well with bad news. */
  neutral?: boolean;
  /** Nothing is shown once it has ended well. */
  quiet?: boolean;
  /** Draws the reply, which is otherwise plain text. */
  reply?(text: string): ReactNode;
}

/** The progress and outcome of a run that a command started, and what it asks of the owner. Key it by `run`. */
export function Errand({ run, ...manner }: { run: RunId } & Manner): ReactNode {
  return (
    <div className="stack errand" role="status">
      <Loaded reading={useRounds(run)}>{(rounds) => <Outcome rounds={rounds} {...manner} />}</Loaded>
      <Approvals inRun where={(approval) => approval.run === run} />
    </div>
  );
}

/** The errand that the latest answer started, and the function that takes each answer. With none, it is put away. */
export function useErrand(manner?: Manner): [ReactNode, (answer?: Answer) => void] {
  const [run, setRun] = useState<RunId>();
  return [
    run && <Errand key={run} run={run} {...manner} />,
    (answer) => setRun(variant(answer, "started")?.run),
  ];
}

export function Outcome({ rounds, neutral, quiet, reply }: { rounds: Rounds } & Manner): ReactNode {
  const { run, prelude, closing } = rounds;
  const progress = useDraft(prelude.calls.at(-1)?.operation)?.progress;
  const link = <span className="small nowrap">{toRun(run)}</span>;
  if (!closing)
    return (
      <div className="stack tight">
        <div className="row muted">
          <Spinner />
          <span className="grow">{progress?.what ?? words.loading}</span>
          <StopButton run={run} label={words.cancel} />
          {link}
        </div>
        {progress?.total != null && <Meter label={progress.what} used={progress.done} of={progress.total} />}
      </div>
    );
  const done = closing.completion === "done";
  if (done && quiet) return null;
  const look = !done ? { tone: "bad" as const } : !neutral && { tone: "good" as const, icon: Check };
  return (
    <Callout {...look} title={completions[closing.completion]} remedy={closing.remedy} action={link}>
      {done && reply ? (
        reply(closing.reply ?? "")
      ) : (
        <p className="prose">{closing.reason ?? closing.reply}</p>
      )}
    </Callout>
  );
}
