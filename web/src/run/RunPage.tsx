import { MessagesSquare } from "lucide-react";
import type { ReactNode } from "react";
import { Link, useLocation, useParams } from "wouter";
import { RunChanges } from "../changes/ChangesPage";
import { DialogButton } from "../design/Dialog";
import { Loaded, More, When } from "../design/feedback";
import { Picker, StopButton } from "../design/fields";
import { Card, Page, Stat, Stats, Tabs } from "../design/layout";
import { InWorkspace } from "../files/place";
import { cacheRate, caveats, count, spent, titled } from "../i18n/format";
import { keysOf, messages } from "../i18n/messages";
import { titles } from "../i18n/titles";
import { words } from "../i18n/vocabulary";
import { Lines } from "../ledger/Lines";
import { ControlForm } from "../limits/ControlForm";
import { RunLink } from "../runs/RunLink";
import { RunAge, RunState } from "../runs/RunTable";
import { useAddress } from "../shell/address";
import { FromRun } from "../trials/FromRun";
import { usePages, useReading } from "../wire/readings";
import { pageOf, type Rounds } from "../wire/rounds";
import type { RunId, RunSummary } from "../wire/schema";
import { useRounds } from "../wire/useRounds";
import { Evidence } from "./Evidence";
import { DescendantApprovals, Family } from "./Family";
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

export function RunPage(): ReactNode {
  const { run, tab } = useParams<{ run: RunId; tab?: string }>();
  const summary = useReading({ run: { run } }).data;
  const live = useRounds(run);
  const shown = keysOf(tabs).find((name) => name === tab) ?? "turns";
  const task = [...titled(summary?.task || words.run)];
  return (
    <Page
      title={task.slice(0, TITLE_LENGTH).join("") + (task.length > TITLE_LENGTH ? "…" : "")}
      about={
        summary && (
          <div className="row wrap small run-facts">
            <RunState run={summary} />
            {summary.name}
            {summary.parent && (
              <span>
                {t.parent} <RunLink run={summary.parent} by="name" />
              </span>
            )}
            <When t={summary.started} />
            <code>{run}</code>
          </div>
        )
      }
      actions={summary && <Actions run={summary} />}
    >
      {summary && <Totals run={summary} />}
      <DescendantApprovals run={run} />
      <Tabs
        tabs={keysOf(tabs).map((name) => ({
          label: tabs[name],
          href: name === "turns" ? `/runs/${run}` : `/runs/${run}/${name}`,
          current: name === shown,
        }))}
      />
      {shown === "tree" && <Family run={run} />}
      {shown === "evidence" && <Evidence run={run} />}
      {shown === "lines" && <History run={run} />}
      {(shown === "turns" || shown === "time" || shown === "changes") && (
        <InWorkspace value={{ run }}>
          <Loaded reading={live}>
            {(rounds) =>
              shown === "time" ? (
                <Time rounds={rounds} load={live.load} />
              ) : shown === "changes" ? (
                <RunChanges run={run} />
              ) : (
                <TurnList rounds={rounds} load={live.load} />
              )
            }
          </Loaded>
        </InWorkspace>
      )}
    </Page>
  );
}

function Actions({ run }: { run: RunSummary }): ReactNode {
  const target = { run: run.run };
  return (
    <>
      <Link className="button" href={`/chat/${run.conversation}`}>
        <MessagesSquare />
        {words.openChat}
      </Link>
      {run.completion && !run.parent && run.turns > 0 && <FromRun run={run} />}
      {!run.completion && (
        <>
          <DialogButton label={t.control} title={t.controlTitle}>
            {(close) => <ControlForm target={target} onDone={close} />}
          </DialogButton>
          <StopButton run={run.run} />
        </>
      )}
    </>
  );
}

function Totals({ run }: { run: RunSummary }): ReactNode {
  const cost = run.total ?? run.cost;
  const reported = cost.calls > cost.estimated;
  return (
    <Stats>
      <Stat label={words.duration} value={<RunAge run={run} />} />
      <Stat label={words.turns} value={count(run.turns)} />
      <Stat
        label={words.tokens}
        value={count(cost.tokens)}
        note={reported && words.split(count(cost.input), count(cost.output))}
      />
      <Stat label={words.cacheRate} value={cacheRate(cost)} />
      <Stat
        label={words.cost}
        value={spent(cost)}
        note={[run.total && t.own(spent(run.cost)), caveats(cost)].filter(Boolean).join(" · ")}
      />
    </Stats>
  );
}

function Time({ rounds, load }: { rounds: Rounds; load(page: number): void }): ReactNode {
  const address = useAddress();
  const [, navigate] = useLocation();
  const pages = pageOf(rounds.last);
  const page = Math.max(1, Math.min(Math.trunc(Number(address.get("page"))) || 1, pages));
  const choices = Array.from(
    { length: pages },
    (_, at) => [String(at + 1), pageTitle(at + 1, rounds.last)] as const,
  );
  const choice = pages > 1 && (
    <Picker
      aria-label={words.turns}
      choices={choices}
      value={String(page)}
      onChange={(to) => address.replace({ page: to })}
    />
  );
  return (
    <Card title={t.lens} actions={choice}>
      <TimeLens
        rounds={rounds}
        page={page}
        load={load}
        onTurn={(turn) => navigate(`/runs/${rounds.run}?turn=${turn}`)}
      />
    </Card>
  );
}

function History({ run }: { run: RunId }): ReactNode {
  const pages = usePages((after) => ({ run_history: { run, after } }));
  return (
    <Loaded reading={pages}>
      {(data) => (
        <Card>
          <Lines lines={data.flatMap((page) => page.lines)} />
          <More pages={pages} />
        </Card>
      )}
    </Loaded>
  );
}
