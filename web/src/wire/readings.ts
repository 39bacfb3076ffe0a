import {
  keepPreviousData,
  QueryClient,
  useInfiniteQuery,
  useMutation,
  useQuery,
  type UseInfiniteQueryResult,
  type UseMutationResult,
  type UseQueryResult,
} from "@tanstack/react-query";
import { ask, cursorOf, host, tell, variant, type AnswerTo } from "./host";
import type { Answer, Command, Query } from "./schema";

const REFRESH_GAP_MS = 400;
const LIVE = { queryKey: ["live"] };

// The host may be on this machine, so it does not matter whether the browser thinks it is online.
export const cache = new QueryClient({
  defaultOptions: {
    queries: { retry: false, networkMode: "always" },
    mutations: { networkMode: "always", gcTime: 0 },
  },
});

let stale = false;
let refreshing = false;

/** Reads every live answer again: one round at a time, and always once after the last change. */
async function refresh(): Promise<void> {
  stale = true;
  if (refreshing) return;
  refreshing = true;
  while (stale) {
    // An answer that is already on its way may be older than the change.
    stale = cache.isFetching(LIVE) > 0;
    await cache.invalidateQueries(LIVE, { cancelRefetch: false });
    await new Promise((resolve) => setTimeout(resolve, REFRESH_GAP_MS));
  }
  refreshing = false;
}

/** Ends when every live answer in view is newer than this call. */
export function readAgain(): Promise<void> {
  return cache.refetchQueries({ ...LIVE, type: "active" });
}

host.onPush((push) => {
  if ("head" in push) void refresh();
});

/** An answer that follows the ledger. The interval covers what changes with no line, such as the day. */
export function useReading<const Q extends Query>(
  query: Q,
  intervalMs = 60_000,
): UseQueryResult<AnswerTo<Q>> {
  return useQuery({ queryKey: ["live", query], queryFn: () => ask(query), refetchInterval: intervalMs });
}

/** An answer that is read once each time it is shown, and again when `inputs` change. */
export function useSnapshot<const Q extends Query>(query: Q, inputs?: unknown): UseQueryResult<AnswerTo<Q>> {
  return useDerived(["snapshot", query, inputs], () => ask(query));
}

/** `live` follows the ledger, a `snapshot` is read each time it is shown, and what is `fixed` is read once. */
type Freshness = "live" | "snapshot" | "fixed";

/** What takes more than one query to learn. */
export function useDerived<Data>(
  key: [Freshness, ...unknown[]],
  read: () => Promise<Data>,
): UseQueryResult<Data> {
  const kept = {
    live: {},
    snapshot: { gcTime: 0, refetchOnWindowFocus: false },
    fixed: { staleTime: Infinity },
  };
  return useQuery({ queryKey: key, queryFn: read, ...kept[key[0]] });
}

export function usePages<Q extends Query>(
  query: (cursor: number | null) => Q,
  next: (page: AnswerTo<Q>) => number | null | undefined = cursorOf,
  /** What is `searched` is live, and stays in view until the next search has its answer. */
  freshness: "live" | "searched" | "snapshot" = "live",
): UseInfiniteQueryResult<AnswerTo<Q>[]> {
  return useInfiniteQuery({
    queryKey: [freshness === "snapshot" ? freshness : "live", "pages", query(null)],
    placeholderData: freshness === "searched" ? keepPreviousData : undefined,
    queryFn: ({ pageParam }) => ask(query(pageParam)),
    initialPageParam: null as number | null,
    getNextPageParam: (page: AnswerTo<Q>) => next(page),
    select: (data) => data.pages,
    gcTime: 0,
  });
}

/** A command, or the page's own work that is pressed for and may fail as one does. */
export type Deed = Command | (() => unknown);

export function useCommand(send: typeof tell = tell): UseMutationResult<Answer, Error, Deed> {
  return useMutation({
    async mutationFn(deed: Deed): Promise<Answer> {
      if (typeof deed !== "function") return send(deed);
      await deed();
      return "done";
    },
    // The page's own copies of what was erased go too.
    onSuccess: (answer) => void (variant(answer, "forgotten") && cache.resetQueries()),
    onSettled: () => void refresh(),
  });
}

/**
 * Sends a command, and goes on unless the owner has left the page. A callback of `mutate` would be dropped when the
 * command's own effect, such as a removal, takes its sender off the page before the answer comes.
 */
export function sendThen(
  sending: ReturnType<typeof useCommand>,
  command: Deed,
  then?: (answer: Answer) => void,
): void {
  const page = location.pathname;
  sending.mutateAsync(command).then(
    (answer) => location.pathname === page && then?.(answer),
    // It is `sending.error`.
    () => {},
  );
}
