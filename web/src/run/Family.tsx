import type { ReactNode } from "react";
import { Link } from "wouter";
import { Card } from "../design/layout";
import { messages } from "../i18n/messages";
import { RunState, RunTable } from "../runs/RunTable";
import { ask, askAll } from "../wire/host";
import { useDerived, useReading } from "../wire/readings";
import type { RunId, RunSummary } from "../wire/schema";

const t = messages({
  alone: [
    "No other run started this one, and it has started none.",
    "此运行不是由其他运行发起的，也没有发起其他运行。",
  ],
  atWork: ["At work for this run", "正在为此运行工作"],
});

export async function descendants(parent: RunId): Promise<RunSummary[]> {
  const pages = await askAll((before) => ({ runs: { parent, before, limit: 500 } }));
  const children = pages.flatMap((page) => page.runs);
  return [...children, ...(await Promise.all(children.map(({ run }) => descendants(run)))).flat()];
}

async function family(run: RunId): Promise<RunSummary[]> {
  const summary = await ask({ run: { run } });
  return summary.parent ? family(summary.parent) : [summary, ...(await descendants(run))];
}

/** The whole tree that a run belongs to. */
export function Family({ run }: { run: RunId }): ReactNode {
  const reading = useDerived(["live", "family", run], () => family(run));
  return (
    <>
      <Card reading={reading}>{(runs) => <RunTable runs={runs} current={run} />}</Card>
      {reading.data?.length === 1 && <p className="muted small">{t.alone}</p>}
    </>
  );
}

export function ActiveChildren({ run }: { run: RunId }): ReactNode {
  const children = useReading({ runs: { parent: run, active: true } }).data?.runs ?? [];
  return (
    children.length > 0 && (
      <section className="card items compact small" aria-label={t.atWork}>
        {children.toReversed().map((child) => (
          <div key={child.run} className="row">
            <Link className="clip grow" href={`/runs/${child.run}`}>
              {child.name}: {child.task}
            </Link>
            <RunState run={child} />
          </div>
        ))}
      </section>
    )
  );
}
