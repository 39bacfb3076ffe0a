import type { ReactNode } from "react";
import { Link } from "wouter";
import { titled } from "../i18n/format";
import { words } from "../i18n/vocabulary";
import { ask } from "../wire/host";
import { useDerived } from "../wire/readings";
import type { RunId } from "../wire/schema";

/** A link under a run's task or its mind's name, or to its chat if it has one. They are read once. */
export function RunLink({ run, by }: { run: RunId; by: "task" | "name" | "chat" }): ReactNode {
  const { data } = useDerived(["fixed", "named", run], () => ask({ run: { run } }));
  if (by === "chat" && data?.turns && !data.parent)
    return <Link href={`/chat/${data.conversation}`}>{words.openChat}</Link>;
  return <Link href={`/runs/${run}`}>{by === "chat" ? words.openRun : titled(data?.[by] || words.run)}</Link>;
}

/** The link to a run's page, if there is a run. */
export function toRun(run: RunId | null | undefined, label = words.openRun): ReactNode {
  return run && <Link href={`/runs/${run}`}>{label}</Link>;
}
