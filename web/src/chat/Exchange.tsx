import { Clock, RotateCcw, Volume2 } from "lucide-react";
import { useEffect, useEffectEvent, type ReactNode } from "react";
import { Link } from "wouter";
import { Said } from "../content/Media";
import { Loaded } from "../design/feedback";
import { CommandButton, CopyButton } from "../design/forms";
import { InWorkspace } from "../files/place";
import { spent } from "../i18n/format";
import { messages } from "../i18n/messages";
import { words } from "../i18n/vocabulary";
import { QuestionOf } from "../needs/Question";
import { InBackground } from "../run/CallView";
import { ActiveChildren, DescendantApprovals } from "../run/Family";
import { HostMessage } from "../run/HostMessage";
import { MindMessage } from "../run/MindMessage";
import { Ending, Events, Reply, TurnBody } from "../run/TurnView";
import { replyGiven } from "../runs/held";
import { RunLink } from "../runs/RunLink";
import { RunAge, RunState } from "../runs/RunTable";
import { callsInFlight, isSignal, PAGE_TURNS, turnsBetween, type Rounds } from "../wire/rounds";
import type { Command, RunId, RunSummary } from "../wire/schema";
import { useRounds } from "../wire/useRounds";
import { Background } from "./Background";
import { OwnMessage } from "./OwnMessage";

const t = messages({
  earlier: (n: number) => [`Earlier turns (${n}) are on the run's page`, `更早的 ${n} 轮请在运行页面查看`],
  delegated: ["Delegated task", "委托的任务"],
  retry: ["Retry", "重试"],
  goOn: ["Go on from where you were.", "请从刚才的地方继续。"],
  queued: ["Queued. It is read when the current step ends.", "已排队，将在当前步骤结束后读取。"],
  interrupt: ["Interrupt and read it now", "打断并立即读取"],
  speak: ["Speak", "朗读"],
  unpriced: ["cost unknown", "费用未知"],
});

/** The default program reads AGENTS.md and searches memory at the start of each run, which is no news in a chat. */
const QUIET_TOOLS = ["workspace_instructions", "workspace_listing", "recall"];

/** One run, as a message and what came of it. With `aloud`, its reply is spoken as soon as it is there. */
export function Exchange({
  run,
  latest,
  aloud,
  onSpeak,
}: {
  run: RunSummary;
  /** Of its conversation. */
  latest: RunSummary;
  aloud: boolean;
  onSpeak(text: string): void;
}): ReactNode {
  const cost = spent(run.total ?? run.cost);
  const live = useRounds(run.run);
  const given = live.data?.closing ? undefined : replyGiven(run);
  const reply = live.data?.closing?.reply ?? given;
  const speak = useEffectEvent((text: string) => aloud && onSpeak(text));
  // A run with a command in the background takes the next message too, whose reply is not the one in view.
  useEffect(() => {
    if (reply) speak(reply);
  }, [reply, run.turns]);
  return (
    <Loaded reading={live}>
      {(rounds) => {
        const skipped = Math.max(0, rounds.last - PAGE_TURNS);
        const open = run.requested && run.for_owner && !!latest.completion && !run.taken_back;
        const retry = open && run.run === latest.run && (
          <CommandButton
            className={run.completion === "done" ? "quiet" : undefined}
            command={again(run, rounds)}
          >
            <RotateCcw />
            {t.retry}
          </CommandButton>
        );
        return (
          <InWorkspace value={{ run: run.run }}>
            <article className="stack exchange">
              <Task rounds={rounds} fallback={run.task} editable={open ? run.run : undefined} />
              <Events
                calls={rounds.prelude.calls.filter(
                  (call) => !QUIET_TOOLS.includes(call.tool) || call.outcome === "failed",
                )}
                notes={rounds.prelude.notes}
                folded
              />
              {skipped > 0 && (
                <Link className="small" href={`/runs/${run.run}`}>
                  {t.earlier(skipped)}
                </Link>
              )}
              <InBackground value={given !== undefined}>
                {turnsBetween(rounds, skipped + 1, rounds.last).map((turn) => (
                  <TurnBody key={turn.number} turn={turn} folded />
                ))}
              </InBackground>
              {isQueued(rounds) && given === undefined && run.held !== "message" && (
                <p className="row wrap muted small queued" role="status">
                  <Clock />
                  {t.queued}
                  <CommandButton command={{ read_now: { run: run.run } }}>{t.interrupt}</CommandButton>
                </p>
              )}
              {run.held === "message" && <QuestionOf run={run.run} />}
              {!run.completion && <ActiveChildren run={run.run} />}
              <DescendantApprovals run={run.run} />
              <Ending rounds={rounds} action={retry} />
              {given !== undefined && (
                <>
                  <Reply rounds={rounds} text={given} />
                  <Background run={run.run} commands={callsInFlight(rounds)} />
                </>
              )}
              <footer className="row wrap muted small actions">
                {!rounds.closing && !run.completion && given === undefined && <RunState run={run} />}
                {reply && <CopyButton text={reply} />}
                {run.completion === "done" && retry}
                {reply && (
                  <button className="quiet" onClick={() => onSpeak(reply)}>
                    <Volume2 />
                    {t.speak}
                  </button>
                )}
                <span className="grow" />
                <span>
                  {run.name} · <RunAge run={run} /> · {cost === words.unknown ? t.unpriced : cost}
                </span>
                <Link className="button quiet" href={`/runs/${run.run}`}>
                  {words.openRun}
                </Link>
              </footer>
            </article>
          </InWorkspace>
        );
      }}
    </Loaded>
  );
}

/** A run that was cut short in the middle of its work goes on, since to begin anew would lose that. */
function again({ run, conversation, completion }: RunSummary, { turns }: Rounds): Command {
  const worked = [...turns.values()].some(({ calls }) => calls.length > 0);
  return worked && completion !== "done" ? { say: { text: t.goOn, conversation } } : { resend: { run } };
}

/** A message has come since the last turn began. */
function isQueued({ closing, turns, last, prelude }: Rounds): boolean {
  return (
    !closing &&
    (turns.get(last) ?? prelude).notes.some((note) => "arrived" in note && note.arrived.by === "user")
  );
}

function Task({
  rounds: { opening, prelude },
  fallback,
  editable,
}: {
  rounds: Rounds;
  fallback: string;
  editable?: RunId;
}): ReactNode {
  if (opening?.parent)
    return (
      !isSignal(opening.task, prelude) && (
        <MindMessage
          kind={t.delegated}
          from={<RunLink run={opening.parent} by="name" />}
          text={opening.task}
          at={opening.t}
        />
      )
    );
  if (opening?.dispatched_by === "host") return <HostMessage text={opening.task} at={opening.t} />;
  if (!opening?.guest) return <OwnMessage text={opening?.task ?? fallback} run={editable} />;
  return (
    <div className="message">
      <strong>{opening.guest}</strong>
      <Said text={opening.task} />
    </div>
  );
}
