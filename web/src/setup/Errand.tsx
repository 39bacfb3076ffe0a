import { Check } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { Callout, Loaded, Meter, Spinner } from "../design/feedback";
import { completions, words } from "../i18n/vocabulary";
import { useDraft } from "../wire/drafts";
import type { Rounds } from "../wire/rounds";
import type { RunId } from "../wire/schema";
import { useRounds } from "../wire/useRounds";

/** The progress and outcome of a run that a command started. Key it by `run`. A `neutral` one may end well with bad news. */
export function Errand({ run, neutral }: { run: RunId; neutral?: boolean }): ReactNode {
  return (
    <div role="status">
      <Loaded reading={useRounds(run)}>{(rounds) => <Outcome rounds={rounds} neutral={neutral} />}</Loaded>
    </div>
  );
}

export function Outcome({
  rounds: { run, prelude, closing },
  neutral,
}: {
  rounds: Rounds;
  neutral?: boolean;
}): ReactNode {
  const progress = useDraft(prelude.calls.at(-1)?.operation)?.progress;
  const link = (
    <Link className="small nowrap" href={`/runs/${run}`}>
      {words.openRun}
    </Link>
  );
  if (closing) {
    const done = closing.completion === "done";
    return (
      <Callout
        tone={!done ? "bad" : neutral ? "plain" : "good"}
        icon={done && !neutral ? Check : undefined}
        action={link}
      >
        <strong>{completions[closing.completion]}</strong>
        <p className="prose">{closing.reason ?? closing.reply}</p>
      </Callout>
    );
  }
  return (
    <div className="stack tight">
      <p className="row muted">
        <Spinner />
        <span className="grow">{progress?.what ?? words.loading}</span>
        {link}
      </p>
      {progress?.total != null && <Meter label={progress.what} used={progress.done} of={progress.total} />}
    </div>
  );
}
