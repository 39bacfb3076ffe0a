import { useQuery, type UseQueryResult } from "@tanstack/react-query";
import { ask, type AnswerTo } from "../wire/host";
import type { Query } from "../wire/schema";

/** A trial's own answer to an ordinary query. */
export function useInside<const Q extends Query>(trial: string, query: Q): UseQueryResult<AnswerTo<Q>> {
  return useQuery({
    queryKey: ["live", "inside", trial, query],
    queryFn: () => ask({ in_trial: { trial, query } }) as Promise<AnswerTo<Q>>,
  });
}
