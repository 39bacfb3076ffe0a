import { type ReactNode } from "react";
import { Link } from "wouter";
import { spelledOut } from "../content/inert";
import { Callout } from "../design/feedback";
import { PageSearch } from "../design/fields";
import { RemedyAction } from "../design/Remedy";
import { Aside, badges, Capped, Item, Items, smallPrint } from "../design/lists";
import { moment } from "../i18n/format";
import { messages } from "../i18n/messages";
import { words } from "../i18n/vocabulary";
import { useAddress } from "../shell/address";
import { AgentChoice, WithAgent } from "../team/minds";
import { useReading } from "../wire/readings";
import type { CatalogueEntry } from "../wire/schema";

const t = messages({
  search: ["Search tools and skills", "搜索工具和技能"],
  noMatch: ["Nothing matches", "没有匹配的条目"],
  builtIn: ["Built in", "内置"],
  registered: (at: string) => [`Added: ${at}`, `添加于 ${at}`],
  worked: (at: string) => [`Last worked: ${at}`, `上次成功：${at}`],
  never: ["Never seen to work", "从未成功调用"],
  needed: (by: string) => [`Needed by ${by}`, `依赖它的有：${by}`],
});

const states = badges({
  allow: ["Allowed", "已允许", "good"],
  ask: ["Asks first", "先询问", "warn"],
  deny: ["Not allowed", "不允许", "bad"],
  unset: ["Not set up", "未配置", "warn"],
});

const AT_ONCE = 100;

export function SearchedCatalogue(): ReactNode {
  const search = useAddress().get("search");
  return (
    <WithAgent>
      {(agent) => (
        <>
          <search className="padded ruled row wrap">
            <PageSearch label={t.search} />
            <AgentChoice agent={agent} />
          </search>
          <Catalogue search={search?.trim() || null} agent={agent.id} />
        </>
      )}
    </WithAgent>
  );
}

export function Catalogue(catalogue: { search?: string | null; server?: string; agent?: string }): ReactNode {
  return (
    <Items reading={useReading({ catalogue })} empty={t.noMatch}>
      {({ entries }) =>
        entries.length > 0 && (
          <Capped rows={entries} step={AT_ONCE}>
            {(shown) => shown.map((entry) => <Entry key={`${entry.skill} ${entry.name}`} entry={entry} />)}
          </Capped>
        )
      }
    </Items>
  );
}

function Entry({ entry }: { entry: CatalogueEntry }): ReactNode {
  const { name, brief, description, server, skill, registered, last_worked, lacks, needed_by } = entry;
  return (
    <Item
      title={name}
      marks={!entry.configured && states.unset}
      actions={states[entry.allowed ?? "deny"]}
      notes={smallPrint(
        skill && <Link href={`/skills/${name}`}>{words.skill}</Link>,
        server && `${words.server}: ${server}`,
        registered == null ? t.builtIn : t.registered(moment(registered)),
        last_worked == null ? t.never : t.worked(moment(last_worked)),
        needed_by.length > 0 && t.needed(needed_by.join(", ")),
      )}
    >
      {description.trim() === brief.trim() ? (
        <p className="muted small">{spelledOut(brief)}</p>
      ) : (
        <Aside title={spelledOut(brief)}>
          <p className="prose">{spelledOut(description)}</p>
        </Aside>
      )}
      {lacks.length > 0 && <Callout tone="warn" text={lacks.join("\n")} />}
      {entry.remedies?.map((remedy, index) => (
        <RemedyAction key={index} remedy={remedy} />
      ))}
    </Item>
  );
}
