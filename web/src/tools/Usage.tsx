import { Download } from "lucide-react";
import { useState, type ReactNode } from "react";
import { Link } from "wouter";
import { lastDays } from "../cost/days";
import { usePeriod } from "../cost/Period";
import { saveAs } from "../design/buttons";
import { CommandButton } from "../design/commands";
import { DayChart } from "../design/DayChart";
import { Loaded, When } from "../design/feedback";
import { Picker } from "../design/fields";
import { Table } from "../design/layout";
import { badges, List, smallPrint } from "../design/lists";
import { count, shortOid } from "../i18n/format";
import { keysOf, messages } from "../i18n/messages";
import { words } from "../i18n/vocabulary";
import { toRun } from "../runs/RunLink";
import { askAll } from "../wire/host";
import { usePages, useReading } from "../wire/readings";
import type { ExportFormat, UsageKind } from "../wire/schema";
import { byDay, linesOf, tally, type Tally, type UsageLine } from "./uses";

const t = messages({
  of: ["Uses of", "统计对象"],
  all: ["All of them", "全部"],
  byDay: ["Uses by day, in UTC", "每日使用次数（UTC）"],
  uses: ["Uses", "使用次数"],
  last: ["Last used", "上次使用"],
  never: ["Never", "从未"],
});

const states = badges({
  ok: ["OK", "成功", "good"],
  failed: ["Failed", "失败", "bad"],
  unknown: ["Unknown", "未知", "warn"],
  removed: ["Removed", "已移除"],
  nobody: ["No such server", "没有此服务器"],
});

const formats: Record<ExportFormat, string> = { csv: "CSV", jsonl: "JSON Lines" };

/** Saves every use, however many answers that takes. */
async function download(what: UsageKind, format: ExportFormat): Promise<void> {
  const parts = await askAll((after) => ({ usage_export: { what, format, after } }));
  saveAs(
    `abide-${what}.${format}`,
    parts.map(({ body }) => body),
  );
}

const nameOf = ({ server, name }: UsageLine): string => [server, name].filter(Boolean).join(" · ");

/** How much skills or servers' tools have been used, those that are gone included. `only` names one skill or server. */
export default function Usage({ what, only }: { what: UsageKind; only?: string }): ReactNode {
  const [chosen, setChosen] = useState("");
  const [period, periods] = usePeriod();
  const [today] = useState(() => new Date().toISOString().slice(0, 10));
  const reading = useReading(
    what === "mcp" ? { mcp_usage: { server: only } } : { skill_usage: { skill: only } },
  );
  const all = (reading.data ? linesOf(reading.data) : []).map((line) => ({
    ...line,
    ...tally(line.per_day),
  }));
  const lines = all.filter((line) => !chosen || nameOf(line) === chosen).sort((a, b) => b.count - a.count);
  return (
    <Loaded reading={reading}>
      <div className="row wrap">
        <strong className="lead">{t.byDay}</strong>
        {all.length > 1 && (
          <Picker
            aria-label={t.of}
            choices={[["", t.all], ...all.map(nameOf)]}
            value={chosen}
            onChange={setChosen}
          />
        )}
        {periods}
        {keysOf(formats).map((format) => (
          <CommandButton
            key={format}
            icon={Download}
            label={formats[format]}
            title={words.download}
            command={() => download(what, format)}
          />
        ))}
      </div>
      <DayChart
        days={lastDays(byDay(lines), today, period)}
        series={[
          { colour: "var(--accent)", of: (day) => day.count - day.failed },
          { colour: "var(--bad)", of: (day) => day.failed },
        ]}
        format={count}
        tip={(date, day) => `${date} · ${t.uses} ${count(day.count)} · ${words.failed} ${count(day.failed)}`}
      />
      <Table<UsageLine & Tally>
        rows={lines}
        id={nameOf}
        columns={[
          {
            title: words.name,
            kind: "main",
            cell: (line) => (
              <>
                {nameOf(line)}{" "}
                {!line.present && (what === "mcp" && !line.server ? states.nobody : states.removed)}
              </>
            ),
          },
          { title: t.uses, kind: "end", cell: (line) => count(line.count) },
          { title: words.failed, kind: "end", cell: (line) => count(line.failed) },
          {
            title: t.last,
            kind: "end extra",
            cell: ({ uses }) => (uses.length ? <When t={uses.at(-1)!.at} /> : t.never),
          },
        ]}
      />
      {lines.length === 1 && lines[0]!.count > 0 && <Uses key={chosen} what={what} line={lines[0]!} />}
    </Loaded>
  );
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
    <List title={words.uses} reading={pages}>
      {pages.data
        ?.flatMap((page) => own(page)?.uses.toReversed() ?? [])
        .map(({ seq, at, run, resident, part, digest, outcome }) => (
          <div key={seq}>
            {smallPrint(
              states[outcome],
              <When t={at} />,
              toRun(run, resident ?? words.run),
              part,
              digest && <Link href={`/skills/${name}?version=${digest}`}>{shortOid(digest)}</Link>,
            )}
          </div>
        ))}
    </List>
  );
}
