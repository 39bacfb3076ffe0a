import { MessagesSquare } from "lucide-react";
import { useRef, useState, type ReactNode } from "react";
import { Empty, Loaded, More, Problem } from "../design/feedback";
import { messages } from "../i18n/messages";
import { memberOf, useMembers } from "../team/minds";
import { Speech } from "../voice/Speech";
import { Unset, useUnset } from "../voice/Unset";
import { variant } from "../wire/host";
import { useCommand, usePages } from "../wire/readings";
import type { ConversationId, RunId, RunSummary } from "../wire/schema";
import { Composer } from "./Composer";
import { Exchange } from "./Exchange";

const t = messages({
  missing: ["This chat has no messages", "这个对话还没有消息"],
  earlier: ["Earlier version", "先前的版本"],
});

const RUNS_AT_ONCE = 15;

/** Each run alone, but for those that were taken back, which go together. */
function stretches(runs: RunSummary[]): RunSummary[][] {
  const all: RunSummary[][] = [];
  for (const run of runs) {
    if (run.taken_back && all.at(-1)?.[0]?.taken_back) all.at(-1)!.push(run);
    else all.push([run]);
  }
  return all;
}

export function Thread({
  conversation,
  model,
  awaited,
  onAwait,
  children,
}: {
  conversation: ConversationId;
  model?: string | null;
  /** The run whose reply is to be spoken. */
  awaited?: RunId;
  onAwait(run?: RunId): void;
  /** Shown above the message box. */
  children: ReactNode;
}): ReactNode {
  const pages = usePages(
    (before) => ({ runs: { conversation, before, limit: RUNS_AT_ONCE } }),
    (page) => page.before,
  );
  const runs = pages.data?.flatMap((page) => page.runs).reverse() ?? [];
  const members = useMembers();
  const latest = runs.at(-1);
  const member = latest && memberOf(members, latest);
  const mute = useUnset("model.speech", member);
  const [warned, setWarned] = useState(false);
  const speaking = useCommand();
  const speech = variant(speaking.data, "started")?.run;
  const thread = useRef<HTMLDivElement>(null);

  function speak(run: RunId, text: string): void {
    if (run === awaited) onAwait();
    setWarned(mute);
    if (!mute) speaking.mutate({ speak: { text, agent: member?.key } });
  }

  const exchange = (run: RunSummary): ReactNode => (
    <Exchange
      key={run.run}
      run={run}
      latest={latest!}
      aloud={run.run === awaited}
      onSpeak={(text) => speak(run.run, text)}
    />
  );
  return (
    <>
      <div className="thread" ref={thread}>
        <div className="stack" role="log">
          <More pages={pages} />
          <Loaded reading={pages}>
            {() =>
              latest ? (
                stretches(runs).map(([first, ...rest]) =>
                  first!.taken_back ? (
                    <TakenBack key={first!.run}>{[first!, ...rest].map(exchange)}</TakenBack>
                  ) : (
                    exchange(first!)
                  ),
                )
              ) : (
                <Empty icon={MessagesSquare} title={t.missing} />
              )
            }
          </Loaded>
        </div>
      </div>
      {latest && (
        <Composer
          member={member}
          model={model}
          latest={latest}
          onSent={(run) => {
            onAwait(run);
            thread.current?.scrollTo(0, 0);
          }}
        >
          {children}
          {warned && <Unset setting="model.speech" onClose={() => setWarned(false)} />}
          <Problem error={speaking.error} />
          {speech && <Speech key={speech} run={speech} />}
        </Composer>
      )}
    </>
  );
}

function TakenBack({ children }: { children: ReactNode }): ReactNode {
  const [open, setOpen] = useState(false);
  return (
    <details
      className="aside"
      onToggle={(event) => event.target === event.currentTarget && setOpen(event.currentTarget.open)}
    >
      <summary>{t.earlier}</summary>
      {open && <div className="stack">{children}</div>}
    </details>
  );
}
