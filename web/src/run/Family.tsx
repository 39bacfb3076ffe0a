import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { Loaded } from "../design/feedback";
import { Card } from "../design/layout";
import { messages } from "../i18n/messages";
import { ApprovalCard } from "../limits/ApprovalCard";
import { RunState, RunTable } from "../runs/RunTable";
import { ask } from "../wire/host";
import { useReading } from "../wire/readings";
import type { RunId, RunSummary } from "../wire/schema";

const t = messages({
  alone: [
    "No other run started this one, and it has started none.",
    "此运行不是由其他运行发起的，也没有发起其他运行。",
  ],
  atWork: ["At work for this run", "正在为此运行工作"],
});

export async function descendants(parent: RunId): Promise<RunSummary[]> {
  const children: RunSummary[] = [];
  let before: number | null | undefined;
  do {
    const page = await ask({ runs: { parent, before, limit: 500 } });
    children.push(...page.runs);
    before = page.before;
  } while (before != null);
  return [...children, ...(await Promise.all(children.map(({ run }) => descendants(run)))).flat()];
}

async function family(run: RunId): Promise<RunSummary[]> {
  const summary = await ask({ run: { run } });
  return summary.parent ? family(summary.parent) : [summary, ...(await descendants(run))];
}

/** The whole tree that a run belongs to. */
export function Family({ run }: { run: RunId }): ReactNode {
  const reading = useQuery({ queryKey: ["live", "family", run], queryFn: () => family(run) });
  return (
    <Loaded reading={reading}>
      {(runs) => (
        <>
          <Card>
            <RunTable runs={runs} current={run} />
          </Card>
          {runs.length === 1 && <p className="muted small">{t.alone}</p>}
        </>
      )}
    </Loaded>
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

/** What the runs below this one ask of the owner. */
export function DescendantApprovals({ run }: { run: RunId }): ReactNode {
  return useReading("approvals")
    .data?.approvals.filter(({ ancestors }) => ancestors.includes(run))
    .map((approval) => <ApprovalCard key={approval.operation} approval={approval} />);
}
