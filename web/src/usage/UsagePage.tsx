import { ChartNoAxesColumn } from "lucide-react";
import type { ReactNode } from "react";
import { Link, useParams } from "wouter";
import { lastDays } from "../cost/days";
import { PeriodChoice, usePeriod } from "../cost/Period";
import { DayChart } from "../design/DayChart";
import { Badge, Empty, Loaded, More, When } from "../design/feedback";
import { Card, Page, Table, Tabs } from "../design/layout";
import { count, shortOid } from "../i18n/format";
import { messages } from "../i18n/messages";
import { titles } from "../i18n/titles";
import { words } from "../i18n/vocabulary";
import { useAddress } from "../shell/address";
import { usePages, useReading } from "../wire/readings";
import type { UsageKind } from "../wire/schema";
import { ExportButton } from "./Export";
import { byDay, linesOf, tally, type UsageLine } from "./lines";

const t = messages({
  about: ["Which skills and servers earn their place.", "哪些技能和服务器真正派上了用场。"],
  empty: ["Nothing to count yet", "还没有可统计的内容"],
  hint: [
    "Each skill and server gets a row here, used or not.",
    "每个技能和服务器都会在这里占一行，无论是否用过。",
  ],
  byDay: ["Uses by day, in UTC", "每日使用次数（UTC）"],
  all: ["Show all", "显示全部"],
  uses: ["Uses", "使用次数"],
  latest: ["Latest uses", "最近的使用"],
  last: ["Last used", "上次使用"],
  never: ["Never", "从未"],
  removed: ["Removed", "已移除"],
  nobody: ["No such server", "没有此服务器"],
  ok: ["OK", "成功"],
  failed: ["Failed", "失败"],
  unknown: ["Unknown", "未知"],
});

const tones = { ok: "good", failed: "bad", unknown: "warn" } as const;

export function UsagePage(): ReactNode {
  const what: UsageKind = useParams<{ what?: string }>().what === "mcp" ? "mcp" : "skills";
  const reading = useReading(what === "mcp" ? { mcp_usage: {} } : { skill_usage: {} });
  return (
    <Page
      title={titles.usage}
      about={t.about}
      actions={
        <>
          <ExportButton what={what} format="csv" />
          <ExportButton what={what} format="jsonl" />
        </>
      }
    >
      <Tabs
        tabs={[
          { label: titles.skills, href: "/usage", current: what === "skills" },
          { label: titles.servers, href: "/usage/mcp", current: what === "mcp" },
        ]}
      />
      <Loaded reading={reading}>{(answer) => <Usage what={what} all={linesOf(answer)} />}</Loaded>
    </Page>
  );
}

function Usage({ what, all }: { what: UsageKind; all: UsageLine[] }): ReactNode {
  const address = useAddress();
  const [name, server] = ["name", "server"].map(address.get);
  const period = usePeriod();
  const lines = all
    .filter(
      (line) => (!name || line.name === name) && (!(name || server) || (line.server ?? null) === server),
    )
    .map((line) => ({ ...line, ...tally(line.per_day) }))
    .sort((a, b) => b.count - a.count);
  if (lines.length === 0)
    return (
      <Card>
        <Empty icon={ChartNoAxesColumn} title={t.empty} hint={t.hint} />
      </Card>
    );
  return (
    <>
      <Card
        title={t.byDay}
        actions={
          <>
            {(name || server) && (
              <Link className="button quiet" href={address.with({ name: null, server: null })}>
                {t.all}
              </Link>
            )}
            <PeriodChoice />
          </>
        }
      >
        <div className="padded">
          <DayChart
            days={lastDays(byDay(lines), todayInUtc(), period)}
            series={[
              { colour: "var(--accent)", of: (day) => day.count - day.failed },
              { colour: "var(--bad)", of: (day) => day.failed },
            ]}
            format={count}
            tip={(date, day) => (
              <>
                <strong>{date}</strong>
                <p className="muted">
                  {t.uses} {count(day.count)} · {t.failed} {count(day.failed)}
                </p>
              </>
            )}
          />
        </div>
      </Card>
      <Card>
        <Table
          rows={lines}
          id={(line) => `${line.server} ${line.name}`}
          columns={[
            {
              title: words.name,
              kind: "main",
              cell: (line) => (
                <>
                  <Link href={address.with({ name: line.name, server: line.server ?? null })}>
                    {[line.server, line.name].filter(Boolean).join(" · ")}
                  </Link>{" "}
                  {!line.present && <Badge>{what === "mcp" && !line.server ? t.nobody : t.removed}</Badge>}
                </>
              ),
            },
            { title: t.uses, kind: "end", cell: (line) => count(line.count) },
            { title: t.failed, kind: "end", cell: (line) => count(line.failed) },
            {
              title: t.last,
              kind: "end extra",
              cell: ({ uses }) => (uses.length ? <When t={uses.at(-1)!.at} /> : t.never),
            },
          ]}
        />
      </Card>
      {name && !!lines[0]?.count && <Uses key={`${server} ${name}`} what={what} line={lines[0]} />}
    </>
  );
}

function todayInUtc(): string {
  return new Date().toISOString().slice(0, 10);
}

function Uses({ what, line: { name, server } }: { what: UsageKind; line: UsageLine }): ReactNode {
  const own = (page: Parameters<typeof linesOf>[0]): UsageLine | undefined =>
    linesOf(page).find((line) => line.name === name && line.server === server);
  const pages = usePages(
    (before) =>
      what === "mcp" ? { mcp_usage: { server, before } } : { skill_usage: { skill: name, before } },
    (page) => own(page)?.before,
  );
  return (
    <Card title={t.latest}>
      <Loaded reading={pages}>
        {(data) => (
          <div className="items compact">
            {data
              .flatMap((page) => own(page)?.uses.toReversed() ?? [])
              .map(({ seq, at, run, resident, part, digest, outcome }) => (
                <div key={seq} className="row wrap small notes">
                  <When t={at} />
                  <Link href={`/runs/${run}`}>{resident ?? words.run}</Link>
                  <code className="grow">{part}</code>
                  {digest && (
                    <Link className="mono" href={`/skills/${name}?version=${digest}`}>
                      {shortOid(digest)}
                    </Link>
                  )}
                  <Badge tone={tones[outcome]}>{t[outcome]}</Badge>
                </div>
              ))}
          </div>
        )}
      </Loaded>
      <More pages={pages} />
    </Card>
  );
}
