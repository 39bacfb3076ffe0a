import {
  QueryClient,
  useInfiniteQuery,
  useMutation,
  useQuery,
  type UseInfiniteQueryResult,
  type UseMutationResult,
  type UseQueryResult,
} from "@tanstack/react-query";
import { ask, host, tell, type AnswerTo } from "./host";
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

/** An answer that is read once each time it is shown. */
export function useSnapshot<const Q extends Query>(query: Q): UseQueryResult<AnswerTo<Q>> {
  return useQuery({
    queryKey: ["snapshot", query],
    queryFn: () => ask(query),
    gcTime: 0,
    refetchOnWindowFocus: false,
  });
}

export function usePages<Q extends Query>(
  query: (cursor: number | null) => Q,
  next: (page: AnswerTo<Q>) => number | null | undefined,
  freshness: "live" | "snapshot" = "live",
): UseInfiniteQueryResult<AnswerTo<Q>[]> {
  return useInfiniteQuery({
    queryKey: [freshness, "pages", query(null)],
    queryFn: ({ pageParam }) => ask(query(pageParam)),
    initialPageParam: null as number | null,
    getNextPageParam: (page: AnswerTo<Q>) => next(page),
    select: (data) => data.pages,
    gcTime: 0,
  });
}

export function useCommand(): UseMutationResult<Answer, Error, Command> {
  return useMutation({ mutationFn: tell, onSettled: () => void refresh() });
}
