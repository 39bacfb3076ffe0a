import type { ReactNode } from "react";
import { Link } from "wouter";
import { Loaded } from "../design/feedback";
import { spent } from "../i18n/format";
import { messages } from "../i18n/messages";
import { words } from "../i18n/vocabulary";
import { QuestionOf } from "../living/Question";
import { HostMessage } from "../run/HostMessage";
import { Ending, Events, TurnBody } from "../run/TurnView";
import { RunAge, RunState } from "../runs/RunTable";
import { PAGE_TURNS, turnsBetween } from "../wire/rounds";
import type { RunSummary } from "../wire/schema";
import { useRounds } from "../wire/useRounds";

const t = messages({
  earlier: [
    (n: number) => `Earlier turns (${n}) are on the run's page`,
    (n: number) => `更早的 ${n} 轮请在运行页面查看`,
  ],
  unpriced: ["cost unknown", "费用未知"],
});

/** The default program reads AGENTS.md at the start of each run, which is no news in a chat. */
const QUIET_TOOL = "workspace_instructions";

/** One run, as a message and what came of it. */
export function Exchange({ run }: { run: RunSummary }): ReactNode {
  const cost = spent(run.cost);
  return (
    <Loaded reading={useRounds(run.run)}>
      {(rounds) => {
        const skipped = Math.max(0, rounds.last - PAGE_TURNS);
        return (
          <article className="stack exchange">
            {rounds.opening?.dispatched_by === "host" ? (
              <HostMessage text={rounds.opening.task} at={rounds.opening.t} />
            ) : (
              <p className="message prose">{rounds.opening?.task ?? run.task}</p>
            )}
            <Events
              calls={rounds.prelude.calls.filter((call) => call.tool !== QUIET_TOOL)}
              notes={rounds.prelude.notes}
              folded
            />
            {skipped > 0 && (
              <Link className="small" href={`/runs/${run.run}`}>
                {t.earlier(skipped)}
              </Link>
            )}
            {turnsBetween(rounds, skipped + 1, rounds.last).map((turn) => (
              <TurnBody key={turn.number} turn={turn} folded />
            ))}
            {run.held === "message" && <QuestionOf run={run.run} />}
            <Ending rounds={rounds} />
            <footer className="row wrap muted small">
              {!rounds.closing && !run.completion && <RunState run={run} />}
              <span>
                {run.name} · <RunAge run={run} /> · {cost === words.unknown ? t.unpriced : cost}
              </span>
              <Link href={`/runs/${run.run}`}>{words.openRun}</Link>
            </footer>
          </article>
        );
      }}
    </Loaded>
  );
}
