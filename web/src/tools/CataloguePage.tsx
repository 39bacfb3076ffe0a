import { SearchX } from "lucide-react";
import { useState, type ReactNode } from "react";
import { Link } from "wouter";
import { spelledOut } from "../content/inert";
import { Badge, Empty, Loaded, When } from "../design/feedback";
import { SearchBox } from "../design/forms";
import { Card, Page, Table } from "../design/layout";
import { messages } from "../i18n/messages";
import { titles } from "../i18n/titles";
import { words } from "../i18n/vocabulary";
import { useAddress } from "../shell/address";
import { AgentOptions } from "../team/minds";
import { useReading } from "../wire/readings";
import type { CatalogueEntry } from "../wire/schema";
import "./tools.css";

const t = messages({
  about: [
    "Every tool and skill that an agent can reach. None of the four facts follows from another.",
    "智能体可以使用的全部工具和技能。四项状态彼此独立。",
  ],
  search: ["Search tools and skills", "搜索工具和技能"],
  anywhere: ["From anywhere", "全部来源"],
  noMatch: ["Nothing matches", "没有匹配的条目"],
  registered: ["Registered", "已注册"],
  builtIn: ["Built in", "内置"],
  configured: ["Configured", "已配置"],
  allowed: ["Allowed", "已允许"],
  asks: ["Asks first", "先询问"],
  worked: ["Last worked", "上次成功"],
  needed: ["Needed by", "依赖它的有："],
  never: ["Never", "从未"],
});

const AT_ONCE = 100;

export function CataloguePage(): ReactNode {
  const address = useAddress();
  const [search, server, agent] = ["search", "server", "agent"].map(address.get);
  const servers = useReading({ mcp_health: {} }).data?.servers ?? [];
  return (
    <Page title={titles.catalogue} about={t.about}>
      <search className="row wrap">
        <SearchBox label={t.search} value={search} onChange={(typed) => address.replace({ search: typed })} />
        <select
          aria-label={words.server}
          value={server ?? ""}
          onChange={({ target }) => address.replace({ server: target.value })}
        >
          <option value="">{t.anywhere}</option>
          {servers.map(({ label }) => (
            <option key={label}>{label}</option>
          ))}
        </select>
        <select
          aria-label={words.agent}
          value={agent ?? ""}
          onChange={({ target }) => address.replace({ agent: target.value })}
        >
          <AgentOptions />
        </select>
      </search>
      <Loaded reading={useReading({ catalogue: { search: search?.trim() || null, server, agent } })}>
        {({ entries }) => (
          <Card>
            {entries.length ? <Entries entries={entries} /> : <Empty icon={SearchX} title={t.noMatch} />}
          </Card>
        )}
      </Loaded>
    </Page>
  );
}

function Entries({ entries }: { entries: CatalogueEntry[] }): ReactNode {
  const [shown, setShown] = useState(AT_ONCE);
  return (
    <>
      <Table
        rows={entries.slice(0, shown)}
        id={({ name, skill }) => `${skill} ${name}`}
        columns={[
          { title: words.name, kind: "main", cell: (entry) => <About entry={entry} /> },
          {
            title: t.registered,
            kind: "extra",
            cell: ({ registered }) => (registered == null ? t.builtIn : <When t={registered} />),
          },
          {
            title: t.configured,
            kind: "extra",
            cell: ({ configured }) => (configured ? words.yes : <Badge tone="warn">{words.no}</Badge>),
          },
          {
            title: t.allowed,
            cell: ({ allowed }) =>
              allowed === "allow" ? (
                words.yes
              ) : (
                <Badge tone={allowed ? "warn" : "bad"}>{allowed ? t.asks : words.no}</Badge>
              ),
          },
          {
            title: t.worked,
            kind: "extra",
            cell: ({ last_worked }) =>
              last_worked == null ? <span className="muted">{t.never}</span> : <When t={last_worked} />,
          },
        ]}
      />
      {entries.length > shown && (
        <div className="more">
          <button onClick={() => setShown(shown + AT_ONCE)}>{words.more}</button>
        </div>
      )}
    </>
  );
}

function About({
  entry: { name, brief, description, server, skill, lacks, needed_by },
}: {
  entry: CatalogueEntry;
}): ReactNode {
  return (
    <>
      <div className="row wrap notes">
        <strong className="mono">{name}</strong>
        {skill && (
          <Link className="small" href={`/skills/${name}`}>
            {words.skill}
          </Link>
        )}
        {server && (
          <Link className="small" href="/servers">
            {server}
          </Link>
        )}
      </div>
      {description.trim() === brief.trim() ? (
        <p className="muted">{spelledOut(brief)}</p>
      ) : (
        <details className="aside">
          <summary>{spelledOut(brief)}</summary>
          <p className="prose">{spelledOut(description)}</p>
        </details>
      )}
      {needed_by.length > 0 && (
        <p className="muted small">
          {t.needed} <code>{needed_by.join(", ")}</code>
        </p>
      )}
      {lacks.map((lack) => (
        <p key={lack} className="lack small">
          {lack}
        </p>
      ))}
    </>
  );
}
