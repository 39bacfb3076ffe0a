import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { shortId, titled } from "../i18n/format";
import { ask } from "../wire/host";
import type { RunId } from "../wire/schema";

/** A link under a run's task or its mind's name. Neither ever changes, so they are read once. */
export function RunLink({ run, by }: { run: RunId; by: "task" | "name" }): ReactNode {
  const { data } = useQuery({
    queryKey: ["named", run],
    queryFn: () => ask({ run: { run } }),
    staleTime: Infinity,
  });
  return <Link href={`/runs/${run}`}>{titled(data?.[by] || shortId(run))}</Link>;
}
