import { Check } from "lucide-react";
import { useState, type ReactNode } from "react";
import { Link } from "wouter";
import { Callout, Loaded, Meter, Spinner } from "../design/feedback";
import { StopButton } from "../design/fields";
import { RemedyAction } from "../design/Remedy";
import { messages } from "../i18n/messages";
import { completions, words } from "../i18n/vocabulary";
import { ApprovalCard } from "../limits/ApprovalCard";
import { useDraft } from "../wire/drafts";
import { variant } from "../wire/host";
import { useReading } from "../wire/readings";
import type { Rounds } from "../wire/rounds";
import type { Answer, RunId } from "../wire/schema";
import { useRounds } from "../wire/useRounds";
import "./setup.css";

const t = messages({ cancel: ["Cancel", "取消"] });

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
  const approvals = useReading("approvals").data?.approvals.filter((approval) => approval.run === run);
  return (
    <div className="stack errand" role="status">
      <Loaded reading={useRounds(run)}>{(rounds) => <Outcome rounds={rounds} {...manner} />}</Loaded>
      {approvals?.map((approval) => (
        <ApprovalCard key={approval.operation} approval={approval} inRun />
      ))}
    </div>
  );
}

/** The errand that the latest answer started, and the function that takes each answer. With none, it is put away. */
export function useErrand(reply?: Manner["reply"]): [ReactNode, (answer?: Answer) => void] {
  const [run, setRun] = useState<RunId>();
  return [
    run && <Errand key={run} run={run} reply={reply} />,
    (answer) => setRun(variant(answer, "started")?.run),
  ];
}

export function Outcome({
  rounds: { run, prelude, closing },
  neutral,
  quiet,
  reply,
}: { rounds: Rounds } & Manner): ReactNode {
  const progress = useDraft(prelude.calls.at(-1)?.operation)?.progress;
  const link = (
    <Link className="small nowrap" href={`/runs/${run}`}>
      {words.openRun}
    </Link>
  );
  if (closing) {
    const done = closing.completion === "done";
    if (done && quiet) return null;
    return (
      <Callout
        tone={!done ? "bad" : neutral ? "plain" : "good"}
        icon={done && !neutral ? Check : undefined}
        action={link}
      >
        <strong>{completions[closing.completion]}</strong>
        {done && reply ? (
          reply(closing.reply ?? "")
        ) : (
          <p className="prose">{closing.reason ?? closing.reply}</p>
        )}
        <RemedyAction remedy={closing.remedy} />
      </Callout>
    );
  }
  return (
    <div className="stack tight">
      <div className="row muted">
        <Spinner />
        <span className="grow">{progress?.what ?? words.loading}</span>
        <StopButton run={run} label={t.cancel} />
        {link}
      </div>
      {progress?.total != null && <Meter label={progress.what} used={progress.done} of={progress.total} />}
    </div>
  );
}
