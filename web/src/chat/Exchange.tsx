import { Clock, RotateCcw, SquareTerminal, Volume2 } from "lucide-react";
import { useEffect, useEffectEvent, type ReactNode } from "react";
import { Said } from "../content/Media";
import { Button, CopyButton, LinkButton } from "../design/buttons";
import { CommandButton, StopButton } from "../design/commands";
import { Callout, Loaded } from "../design/feedback";
import { InWorkspace } from "../files/place";
import { spent } from "../i18n/format";
import { messages } from "../i18n/messages";
import { words } from "../i18n/vocabulary";
import { Approvals } from "../limits/ApprovalCard";
import { QuestionOf } from "../needs/Question";
import { InBackground } from "../run/CallView";
import { ActiveChildren } from "../run/Family";
import { HostMessage } from "../run/HostMessage";
import { MindMessage } from "../run/MindMessage";
import { Ending, Events, Reply, TurnBody } from "../run/TurnView";
import { replyGiven } from "../runs/held";
import { RunLink, toRun } from "../runs/RunLink";
import { RunAge, RunState } from "../runs/RunTable";
import { isAwaited } from "../voice/aloud";
import { callsInFlight, isSignal, PAGE_TURNS, turnsBetween, type Rounds } from "../wire/rounds";
import type { Command, RunSummary } from "../wire/schema";
import { useRounds } from "../wire/useRounds";
import { OwnMessage } from "./OwnMessage";

const t = messages({
  earlier: (n: number) => [`Earlier turns (${n}) are on the run's page`, `更早的 ${n} 轮请在运行页面查看`],
  delegated: ["Delegated task", "委托的任务"],
  retry: ["Retry", "重试"],
  goOn: ["Go on from where you were.", "请从刚才的地方继续。"],
  queued: ["Queued. It is read when the current step ends.", "已排队，将在当前步骤结束后读取。"],
  interrupt: ["Interrupt and read it now", "打断并立即读取"],
  background: (n: number) =>
    n > 1
      ? [`${n} commands go on in the background.`, `有 ${n} 条命令仍在后台运行。`]
      : ["A command goes on in the background.", "有一条命令仍在后台运行。"],
  speak: ["Speak", "朗读"],
  unpriced: ["cost unknown", "费用未知"],
});

/** The default program reads AGENTS.md and searches memory at the start of each run, which is no news in a chat. */
const QUIET_TOOLS = ["workspace_instructions", "workspace_listing", "recall"];

/** `latest` is of the run's conversation. */
type ExchangeProps = { run: RunSummary; latest: RunSummary; onSpeak(text: string): void };

/** One run, as a message and what came of it. A reply that is awaited is spoken as soon as it is there. */
export function Exchange({ run, latest, onSpeak }: ExchangeProps): ReactNode {
  const cost = spent(run.total ?? run.cost);
  const live = useRounds(run.run);
  const given = live.data?.closing ? undefined : replyGiven(run);
  const reply = live.data?.closing?.reply ?? given;
  const speak = useEffectEvent((text: string) => isAwaited(run.run) && onSpeak(text));
  // A run with a command in the background takes the next message too, whose reply is not the one in view.
  useEffect(() => {
    if (reply) speak(reply);
  }, [reply, run.turns]);
  const rounds = live.data;
  if (!rounds) return <Loaded reading={live} />;
  const skipped = Math.max(0, rounds.last - PAGE_TURNS);
  const open = run.requested && run.for_owner && !!latest.completion && !run.taken_back;
  const retry = open && run.run === latest.run && (
    <CommandButton
      icon={RotateCcw}
      label={t.retry}
      className={run.completion === "done" ? "quiet" : undefined}
      command={again(run, rounds)}
    />
  );
  return (
    <InWorkspace value={{ run: run.run }}>
      <article className="stack exchange">
        <Task rounds={rounds} fallback={run.task} editable={open} />
        <Events
          calls={rounds.prelude.calls.filter(
            (call) => !QUIET_TOOLS.includes(call.tool) || call.outcome === "failed",
          )}
          notes={rounds.prelude.notes}
          folded
        />
        {skipped > 0 && <span className="small">{toRun(run.run, t.earlier(skipped))}</span>}
        <InBackground value={given !== undefined}>
          {turnsBetween(rounds, skipped + 1, rounds.last).map((turn) => (
            <TurnBody key={turn.number} turn={turn} folded />
          ))}
        </InBackground>
        {isQueued(rounds) && given === undefined && run.held !== "message" && (
          <p className="row wrap muted small queued" role="status">
            <Clock />
            {t.queued}
            <CommandButton label={t.interrupt} command={{ read_now: { run: run.run } }} />
          </p>
        )}
        {run.held === "message" && <QuestionOf run={run.run} />}
        {!run.completion && <ActiveChildren run={run.run} />}
        <Approvals where={({ ancestors }) => ancestors.includes(run.run)} />
        <Ending rounds={rounds} action={retry} />
        {given !== undefined && <Reply rounds={rounds} text={given} />}
        {given !== undefined && (
          <Callout
            icon={SquareTerminal}
            role="status"
            text={t.background(callsInFlight(rounds))}
            action={<StopButton run={run.run} />}
          />
        )}
        <footer className="row wrap muted small actions">
          {!rounds.closing && !run.completion && given === undefined && <RunState run={run} />}
          {reply && <CopyButton text={reply} />}
          {run.completion === "done" && retry}
          {reply && (
            <Button className="quiet" icon={Volume2} label={t.speak} onClick={() => onSpeak(reply)} />
          )}
          <span className="grow" />
          <span>
            {run.name} · <RunAge run={run} /> · {cost === words.unknown ? t.unpriced : cost}
          </span>
          <LinkButton to={`/runs/${run.run}`} label={words.openRun} look="quiet" />
        </footer>
      </article>
    </InWorkspace>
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
  rounds,
  fallback,
  editable,
}: {
  rounds: Rounds;
  fallback: string;
  editable?: boolean;
}): ReactNode {
  const { run, opening, prelude } = rounds;
  if (opening?.parent) {
    const from = <RunLink run={opening.parent} by="name" />;
    return (
      !isSignal(opening.task, prelude) && (
        <MindMessage kind={t.delegated} from={from} text={opening.task} at={opening.t} />
      )
    );
  }
  if (opening?.dispatched_by === "host") return <HostMessage text={opening.task} at={opening.t} />;
  if (!opening?.guest)
    return <OwnMessage text={opening?.task ?? fallback} run={editable ? run : undefined} />;
  return (
    <div className="message">
      <strong>{opening.guest}</strong>
      <Said text={opening.task} />
    </div>
  );
}
