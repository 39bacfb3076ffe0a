import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { titled } from "../i18n/format";
import { words } from "../i18n/vocabulary";
import { ask } from "../wire/host";
import type { RunId } from "../wire/schema";

/** A link under a run's task or its mind's name, or to its chat if it has one. They are read once. */
export function RunLink({ run, by }: { run: RunId; by: "task" | "name" | "chat" }): ReactNode {
  const { data } = useQuery({
    queryKey: ["named", run],
    queryFn: () => ask({ run: { run } }),
    staleTime: Infinity,
  });
  if (by === "chat" && data?.turns && !data.parent)
    return <Link href={`/chat/${data.conversation}`}>{words.openChat}</Link>;
  return <Link href={`/runs/${run}`}>{by === "chat" ? words.openRun : titled(data?.[by] || words.run)}</Link>;
}
