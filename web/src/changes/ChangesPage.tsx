import type { UseInfiniteQueryResult } from "@tanstack/react-query";
import { GitCommitHorizontal } from "lucide-react";
import { useEffect, type ReactNode } from "react";
import { Link } from "wouter";
import { Empty, Loaded, Loading, More, When } from "../design/feedback";
import { Card, Page } from "../design/layout";
import { InWorkspace } from "../files/place";
import { messages } from "../i18n/messages";
import { titles } from "../i18n/titles";
import { RunLink } from "../runs/RunLink";
import { usePages } from "../wire/readings";
import type { Checkpoint, CheckpointsAnswer, RunId } from "../wire/schema";
import { ChangeRow } from "./Checkpoint";
import { Files, type Between } from "./Files";
import { ReverseButton } from "./Reverse";

const t = messages({
  about: [
    "What the agent has changed in its files. Each change can be undone, or the whole folder restored to how it was.",
    "智能体对文件所做的更改。每项更改都可以撤销，也可以把整个文件夹恢复到当时的状态。",
  ],
  empty: ["No file has been changed", "还没有文件被更改"],
  hint: [
    "The files that the agent makes, changes or deletes will be listed here.",
    "智能体创建、修改或删除的文件会显示在这里。",
  ],
  whole: ["All that this run changed", "此运行的全部更改"],
  between: [
    "Here something else changed the folder. Then the run went on:",
    "此处文件夹另有改动，之后此运行继续：",
  ],
  all: ["All its changes", "全部更改"],
  checkpoints: ["Change by change", "逐项更改"],
  found: ["As the run found it", "运行修改之前"],
});

function useCheckpoints(run?: RunId): UseInfiniteQueryResult<CheckpointsAnswer[]> {
  return usePages(
    (before) => ({ checkpoints: { run, before } }),
    (page) => page.before,
  );
}

export function ChangesPage(): ReactNode {
  const pages = useCheckpoints();
  return (
    <Page title={titles.changes} about={t.about}>
      <Loaded reading={pages}>
        {(data) => {
          const all = data.flatMap((page) => page.checkpoints);
          if (all.length === 0) return <Nothing />;
          return [...new Set(all.map(({ run }) => run))].map((run) => (
            <section key={run} className="card">
              <header className="row">
                <h2 className="clip grow">
                  <RunLink run={run} by="task" />
                </h2>
                <Link className="small nowrap" href={`/runs/${run}/changes`}>
                  {t.all}
                </Link>
              </header>
              <Checkpoints checkpoints={all.filter((checkpoint) => checkpoint.run === run)} />
            </section>
          ));
        }}
      </Loaded>
      <More pages={pages} />
    </Page>
  );
}

/** A run's changes, oldest first, joined wherever nothing else changed the folder between them. */
function stretches(newestFirst: Checkpoint[]): Between[] {
  const all: Between[] = [];
  for (const { oid, previous } of newestFirst) {
    if (!previous) continue;
    if (all[0]?.base === oid) all[0].base = previous;
    else all.unshift({ base: previous, head: oid });
  }
  return all;
}

export function RunChanges({ run }: { run: RunId }): ReactNode {
  const pages = useCheckpoints(run);
  const { hasNextPage, isFetching, isError, fetchNextPage } = pages;
  useEffect(() => {
    if (hasNextPage && !isFetching && !isError) void fetchNextPage();
  }, [hasNextPage, isFetching, isError, fetchNextPage]);
  return (
    <Loaded reading={pages}>
      {(data) => {
        if (hasNextPage) return <Loading />;
        const all = data.flatMap((page) => page.checkpoints);
        const changed = stretches(all);
        if (changed.length === 0) return <Nothing />;
        return (
          <>
            <Card title={t.whole} actions={<ReverseButton what={{ run }} />}>
              <div className="padded stack">
                {changed.map((between, index) => (
                  <div key={index} className="stack tight">
                    {index > 0 && <p className="muted small">{t.between}</p>}
                    <Files {...between} />
                  </div>
                ))}
              </div>
            </Card>
            <Card title={t.checkpoints}>
              <Checkpoints checkpoints={all} />
            </Card>
          </>
        );
      }}
    </Loaded>
  );
}

function Nothing(): ReactNode {
  return (
    <Card>
      <Empty icon={GitCommitHorizontal} title={t.empty} hint={t.hint} />
    </Card>
  );
}

function Checkpoints({ checkpoints }: { checkpoints: Checkpoint[] }): ReactNode {
  return (
    <ul className="items compact">
      {checkpoints.map(({ oid, at, t: made, previous, run }) => (
        <li key={at}>
          {previous ? (
            <InWorkspace value={{ run }}>
              <ChangeRow oid={oid}>
                <When t={made} />
              </ChangeRow>
            </InWorkspace>
          ) : (
            <div className="row wrap small change">
              <GitCommitHorizontal className="muted" />
              <span className="muted grow">{t.found}</span>
              <When t={made} />
              <ReverseButton what={{ restore: oid }} />
            </div>
          )}
        </li>
      ))}
    </ul>
  );
}
