import { useCallback, useEffect, useMemo, useRef, useState } from "react";
import { forgetDrafts } from "./drafts";
import { ask, host } from "./host";
import { PAGE_TURNS, withChanges, withPage, type Rounds } from "./rounds";
import type { RunId } from "./schema";

/** With `load`, which reads a page of turns, once. */
export type PagedRounds = Rounds & { load(page: number): void };

type LiveRounds = { data: PagedRounds | undefined; error: Error | null; refetch(): void };

/** A run's newest turns, kept current by pushes. Key the caller by `run`. */
export function useRounds(run: RunId): LiveRounds {
  const [data, setData] = useState<Rounds>();
  const [error, setError] = useState<Error | null>(null);
  const [attempt, setAttempt] = useState(0);
  const requested = useRef(new Set<number>());

  useEffect(() => {
    let shown = true;
    const stop = host.onPush((push) => {
      if ("rounds" in push && push.rounds.run === run)
        setData((known) => known && withChanges(known, push.rounds));
    });
    ask({ rounds: { run } }).then((answer) => {
      if (!shown) return;
      requested.current.clear();
      setData(withChanges(undefined, answer));
      setError(null);
      // A result may be filed after its run has ended.
      const unsettled = answer.turns.some(
        (turn) => turn.returned == null || turn.calls.some((call) => call.outcome === "waiting"),
      );
      if (!answer.closing || unsettled) host.watch(run, answer.head);
    }, setError);
    return () => {
      shown = false;
      stop();
      host.unwatch(run);
      forgetDrafts(run);
    };
  }, [run, attempt]);

  const load = useCallback(
    (page: number) => {
      if (requested.current.has(page)) return;
      requested.current.add(page);
      ask({ rounds: { run, before: page * PAGE_TURNS + 1, limit: PAGE_TURNS } }).then(
        (answer) => setData((known) => known && withPage(known, answer)),
        setError,
      );
    },
    [run],
  );

  return {
    data: useMemo(() => data && { ...data, load }, [data, load]),
    error,
    refetch: () => setAttempt(attempt + 1),
  };
}
