import type { UseInfiniteQueryResult } from "@tanstack/react-query";
import { GitCommitHorizontal } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { InspectLink } from "../content/Inspector";
import { Empty, Loaded, More, When } from "../design/feedback";
import { Card, Page } from "../design/layout";
import { shortOid } from "../i18n/format";
import { messages } from "../i18n/messages";
import { titles } from "../i18n/titles";
import { RunLink } from "../runs/RunLink";
import { usePages } from "../wire/readings";
import type { Checkpoint, CheckpointsAnswer, GitOid, RunId } from "../wire/schema";
import { RestoreButton } from "./Checkpoint";
import { Files } from "./Files";

const t = messages({
  about: [
    "What runs have changed on disk. A workspace can go back to any checkpoint.",
    "各次运行对磁盘所做的更改。工作区可以恢复到任一检查点。",
  ],
  empty: ["No file has been changed", "还没有文件被更改"],
  hint: [
    "A call that changes the workspace leaves a checkpoint, unless the setting “checkpoints” is off.",
    "修改工作区的调用会留下检查点，除非设置 checkpoints 为 off。",
  ],
  whole: ["All that this run changed", "此运行的全部更改"],
  all: ["All its changes", "全部更改"],
  checkpoints: ["Checkpoints", "检查点"],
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

export function RunChanges({ run, openedAt }: { run: RunId; openedAt?: GitOid | null }): ReactNode {
  const pages = useCheckpoints(run);
  return (
    <Loaded reading={pages}>
      {(data) => {
        const all = data.flatMap((page) => page.checkpoints);
        // A checkpoint may be filed after its run has ended, and so after the turns were read.
        const base = openedAt ?? all.find(({ previous }) => !previous)?.oid;
        if (!all[0] || !base) return <Nothing />;
        return (
          <>
            <Card title={t.whole}>
              <div className="padded">
                <Files base={base} head={all[0].oid} />
              </div>
            </Card>
            <Card title={t.checkpoints}>
              <Checkpoints checkpoints={all} />
              <More pages={pages} />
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
      {checkpoints.map(({ oid, at, t: made, previous }) => (
        <li key={at} className="row">
          <GitCommitHorizontal className="muted" />
          {previous ? (
            <InspectLink kind="checkpoint" id={oid}>
              <code>{shortOid(oid)}</code>
            </InspectLink>
          ) : (
            <code>{shortOid(oid)}</code>
          )}
          <span className="muted small grow">
            <When t={made} />
            {!previous && ` · ${t.found}`}
          </span>
          <RestoreButton oid={oid} />
        </li>
      ))}
    </ul>
  );
}
