import { GitCommitHorizontal } from "lucide-react";
import type { ReactNode } from "react";
import { LinkButton } from "../design/buttons";
import { Empty, Loaded, When } from "../design/feedback";
import { Card, Page, Panel } from "../design/layout";
import { InWorkspace } from "../files/place";
import { messages } from "../i18n/messages";
import { titles } from "../i18n/titles";
import { RunLink } from "../runs/RunLink";
import { askAll } from "../wire/host";
import { useDerived, usePages } from "../wire/readings";
import type { Checkpoint, RunId } from "../wire/schema";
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

export default function ChangesPage(): ReactNode {
  const pages = usePages((before) => ({ checkpoints: { before } }));
  const all = pages.data?.flatMap((page) => page.checkpoints) ?? [];
  const runs = [...new Set(all.filter(({ previous }) => previous).map(({ run }) => run))];
  return (
    <Page title={titles.changes} about={t.about} reading={pages}>
      {runs.length === 0 && !pages.hasNextPage && nothing}
      {runs.map((run) => (
        <Card
          key={run}
          title={<RunLink run={run} by="task" />}
          actions={<LinkButton to={`/runs/${run}/changes`} label={t.all} look="quiet" />}
        >
          <Checkpoints checkpoints={all.filter((checkpoint) => checkpoint.run === run)} />
        </Card>
      ))}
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
  const pages = useDerived(["live", "changes", run], () =>
    askAll((before) => ({ checkpoints: { run, before } })),
  );
  const all = pages.data?.flatMap((page) => page.checkpoints) ?? [];
  const changed = stretches(all);
  if (changed.length === 0) return <Loaded reading={pages}>{nothing}</Loaded>;
  return (
    <Loaded reading={pages}>
      <Panel title={t.whole} actions={<ReverseButton what={{ run }} />}>
        {changed.map((between, index) => (
          <div key={index} className="stack tight">
            {index > 0 && <p className="muted small">{t.between}</p>}
            <Files {...between} />
          </div>
        ))}
      </Panel>
      <Card title={t.checkpoints}>
        <Checkpoints checkpoints={all} />
      </Card>
    </Loaded>
  );
}

const nothing = <Empty icon={GitCommitHorizontal} title={t.empty} hint={t.hint} />;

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
