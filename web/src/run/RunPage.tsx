import type { ReactNode } from "react";
import { useLocation, useParams } from "wouter";
import { RunChanges } from "../changes/ChangesPage";
import { LinkButton } from "../design/buttons";
import { StopButton } from "../design/commands";
import { DialogButton } from "../design/Dialog";
import { Loaded, When } from "../design/feedback";
import { Filter } from "../design/fields";
import { Card, Page, Stats, Tabs } from "../design/layout";
import { smallPrint } from "../design/lists";
import { InWorkspace } from "../files/place";
import { cacheRate, caveats, count, shortened, spent, titled } from "../i18n/format";
import { keysOf, messages } from "../i18n/messages";
import { titles } from "../i18n/titles";
import { words } from "../i18n/vocabulary";
import { Lines } from "../ledger/Lines";
import { Approvals } from "../limits/ApprovalCard";
import { ControlForm } from "../limits/ControlForm";
import { RunLink } from "../runs/RunLink";
import { RunAge, RunState } from "../runs/RunTable";
import { useAddress } from "../shell/address";
import { FromRun } from "../trials/FromRun";
import { usePages, useReading } from "../wire/readings";
import { pageOf } from "../wire/rounds";
import type { RunId, RunSummary } from "../wire/schema";
import { useRounds, type PagedRounds } from "../wire/useRounds";
import { Evidence } from "./Evidence";
import { Family } from "./Family";
import { pageTitle, TimeLens } from "./TimeLens";
import { TurnList } from "./TurnList";

const t = messages({
  own: (sum: string) => [`With its delegates. By itself: ${sum}`, `含受托者。自身：${sum}`],
  tree: ["Tree", "运行树"],
  parent: ["Started by", "发起方："],
  lens: ["Time lens", "时间透镜"],
  lines: ["Raw lines", "原始记录"],
  control: ["Control…", "控制…"],
  controlTitle: ["Control this run", "控制此运行"],
});

const tabs = {
  turns: words.turns,
  tree: t.tree,
  changes: titles.changes,
  evidence: words.evidence,
  time: t.lens,
  lines: t.lines,
};

const TITLE_LENGTH = 90;

export default function RunPage(): ReactNode {
  const { run, tab } = useParams<{ run: RunId; tab?: string }>();
  const summary = useReading({ run: { run } }).data;
  const live = useRounds(run);
  const shown = keysOf(tabs).find((name) => name === tab) ?? "turns";
  return (
    <Page
      title={shortened(titled(summary?.task || words.run), TITLE_LENGTH)}
      about={
        summary &&
        smallPrint(
          <RunState run={summary} />,
          summary.name,
          summary.parent && (
            <>
              {t.parent} <RunLink run={summary.parent} by="name" />
            </>
          ),
          <When t={summary.started} />,
          <code>{run}</code>,
        )
      }
      actions={summary && <Actions run={summary} />}
    >
      {summary && <Totals run={summary} />}
      <Approvals where={({ ancestors }) => ancestors.includes(run)} />
      <Tabs
        tabs={keysOf(tabs).map((name) => ({
          label: tabs[name],
          href: name === "turns" ? `/runs/${run}` : `/runs/${run}/${name}`,
          current: name === shown,
        }))}
      />
      <InWorkspace value={{ run }}>
        {shown === "turns" && <Loaded reading={live}>{(rounds) => <TurnList rounds={rounds} />}</Loaded>}
        {shown === "tree" && <Family run={run} />}
        {shown === "changes" && <RunChanges run={run} />}
        {shown === "evidence" && <Evidence run={run} />}
        {shown === "time" && <Loaded reading={live}>{(rounds) => <Time rounds={rounds} />}</Loaded>}
        {shown === "lines" && <History run={run} />}
      </InWorkspace>
    </Page>
  );
}

function Actions({ run }: { run: RunSummary }): ReactNode {
  return (
    <>
      <LinkButton to={`/chat/${run.conversation}`} label={words.openChat} />
      {run.completion && !run.parent && run.turns > 0 && <FromRun run={run} />}
      {!run.completion && (
        <>
          <DialogButton label={t.control} title={t.controlTitle}>
            <ControlForm target={{ run: run.run }} />
          </DialogButton>
          <StopButton run={run.run} />
        </>
      )}
    </>
  );
}

function Totals({ run }: { run: RunSummary }): ReactNode {
  const cost = run.total ?? run.cost;
  const [age, reported] = [<RunAge key="age" run={run} />, cost.calls > cost.estimated];
  return (
    <Stats
      rows={[
        [words.duration, age],
        [words.turns, count(run.turns)],
        [words.tokens, count(cost.tokens), reported && words.split(count(cost.input), count(cost.output))],
        [words.cacheRate, cacheRate(cost)],
        [
          words.cost,
          spent(cost),
          [run.total && t.own(spent(run.cost)), caveats(cost)].filter(Boolean).join(" · "),
        ],
      ]}
    />
  );
}

function Time({ rounds }: { rounds: PagedRounds }): ReactNode {
  const address = useAddress();
  const [, navigate] = useLocation();
  const pages = pageOf(rounds.last);
  const page = Math.max(1, Math.min(Math.trunc(Number(address.get("page"))) || 1, pages));
  const choices = Array.from(
    { length: pages },
    (_, at) => [`${at + 1}`, pageTitle(at + 1, rounds.last)] as const,
  );
  const choice = pages > 1 && <Filter name="page" label={words.turns} choices={choices} />;
  return (
    <Card title={t.lens} actions={choice}>
      <TimeLens rounds={rounds} page={page} onTurn={(turn) => navigate(`/runs/${rounds.run}?turn=${turn}`)} />
    </Card>
  );
}

function History({ run }: { run: RunId }): ReactNode {
  const pages = usePages((after) => ({ run_history: { run, after } }));
  return <Card reading={pages}>{(data) => <Lines lines={data.flatMap((page) => page.lines)} />}</Card>;
}
