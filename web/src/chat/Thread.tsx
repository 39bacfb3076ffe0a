import { MessagesSquare } from "lucide-react";
import { useRef, useState, type ReactNode } from "react";
import { Empty, Loaded, More, Problem } from "../design/feedback";
import { Lazy } from "../design/lists";
import { messages } from "../i18n/messages";
import { memberOf, useMembers } from "../team/minds";
import { awaitReply, isAwaited } from "../voice/aloud";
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

/** `children` are shown above the message box. */
type ThreadProps = { conversation: ConversationId; model?: string | null; children: ReactNode };

export function Thread({ conversation, model, children }: ThreadProps): ReactNode {
  const pages = usePages((before) => ({ runs: { conversation, before, limit: RUNS_AT_ONCE } }));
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
    if (isAwaited(run)) awaitReply();
    setWarned(mute);
    if (!mute) speaking.mutate({ speak: { text, agent: member?.key } });
  }

  const exchange = (run: RunSummary): ReactNode => (
    <Exchange key={run.run} run={run} latest={latest!} onSpeak={(text) => speak(run.run, text)} />
  );
  return (
    <>
      <div className="thread" ref={thread}>
        <div className="stack" role="log">
          <More pages={pages} />
          <Loaded reading={{ ...pages, hasNextPage: false }}>
            {!latest && <Empty icon={MessagesSquare} title={t.missing} />}
            {stretches(runs).map(([first, ...rest]) =>
              first!.taken_back ? (
                <Lazy key={first!.run} className="aside" title={t.earlier}>
                  <div className="stack">{[first!, ...rest].map(exchange)}</div>
                </Lazy>
              ) : (
                exchange(first!)
              ),
            )}
          </Loaded>
        </div>
      </div>
      {latest && (
        <Composer member={member} model={model} latest={latest} onSent={() => thread.current?.scrollTo(0, 0)}>
          {children}
          {warned && <Unset setting="model.speech" onClose={() => setWarned(false)} />}
          <Problem error={speaking.error} />
          {speech && <Speech key={speech} run={speech} />}
        </Composer>
      )}
    </>
  );
}
