import { Brain } from "lucide-react";
import type { ReactNode } from "react";
import { Link, useParams } from "wouter";
import { AddButton } from "../design/Dialog";
import { Empty, Loaded, More } from "../design/feedback";
import { CommandButton, Options, SearchBox } from "../design/forms";
import { Card, Page, Tabs } from "../design/layout";
import { keysOf, messages } from "../i18n/messages";
import { titles } from "../i18n/titles";
import { words } from "../i18n/vocabulary";
import { Outcome } from "../setup/Errand";
import { useAddress } from "../shell/address";
import { AgentOptions } from "../team/minds";
import { variant } from "../wire/host";
import { usePages, useReading } from "../wire/readings";
import type { RunId, Search } from "../wire/schema";
import { useRounds } from "../wire/useRounds";
import { useGuests, useSeveralAgents } from "./audiences";
import { Receipt } from "./Forget";
import { corpora, Results } from "./Found";
import { origins, RememberForm } from "./MemoryForms";
import { MemoryRow, OneMemory } from "./OneMemory";

const t = messages({
  about: [
    "What the agent knows, why it believes it, and whom it may tell.",
    "智能体知道什么、为何相信，以及可以告诉谁。",
  ],
  add: ["Add a memory", "添加记忆"],
  search: ["Search memories, conversations and materials", "搜索记忆、对话和资料"],
  within: ["Where to look", "搜索范围"],
  everywhere: ["Everywhere", "全部"],
  origin: ["Origin", "来源性质"],
  audience: ["Audience", "受众"],
  any: ["Any audience", "任何受众"],
  yours: ["What you may be told", "可以告诉你的"],
  public: ["What everyone may be told", "可以告诉所有人的"],
  theirs: [(name: string) => `What ${name} may be told`, (name: string) => `可以告诉 ${name} 的`],
  fullText: ["By full text", "全文搜索结果"],
  byPolicy: ["From the providers", "各检索源的结果"],
  recall: ["Ask the providers", "询问各检索源"],
  charged: ["This embeds the query, which is a model call.", "这会为查询生成向量，属于一次模型调用。"],
  profile: ["Profile", "档案"],
  profileAbout: [
    "The profile is the few facts that are in every prompt for their audience, with no search. It holds 4,000 bytes for each audience, and 500 for a fact.",
    "档案是少数几条无需搜索、每次都会写入相应受众提示词的事实。每个受众最多 4,000 字节，每条最多 500 字节。",
  ],
  blank: ["The profile is empty", "档案还是空的"],
  review: ["To review", "待复核"],
  empty: ["Nothing is remembered yet", "还没有记忆"],
  hint: [
    "Tell the agent to remember something, or add a memory here.",
    "让智能体记住某件事，或在这里添加一条记忆。",
  ],
  silent: ["Nothing has been said yet", "还没有对话内容"],
  sound: ["Nothing to review", "没有需要复核的记忆"],
  soundHint: [
    "A memory comes here when something that it rests on is corrected or erased.",
    "当一条记忆所依据的内容被更正或清除时，它会出现在这里。",
  ],
});

const PLACES = ["memory", "conversations", "materials"] as const;
const HITS = 30;

export function MemoryPage(): ReactNode {
  const { id } = useParams<{ id?: string }>();
  return id ? <OneMemory key={id} id={id} /> : <Memories />;
}

function Memories(): ReactNode {
  const address = useAddress();
  const guests = useGuests();
  const several = useSeveralAgents();
  const text = address.get("search") ?? "";
  const agent = address.get("agent");
  const place = PLACES.find((name) => name === address.get("in"));
  const profile = !text.trim() && !place && address.get("review") == null;
  const search: Search = {
    text,
    agent,
    within: place ? [place] : [...PLACES],
    origin: keysOf(origins).find((name) => name === address.get("origin")),
    audience: address.get("audience"),
    limit: HITS,
  };
  const filter = (name: string, label: string, options: ReactNode): ReactNode => (
    <select
      aria-label={label}
      value={address.get(name) ?? ""}
      onChange={({ target }) => address.replace({ [name]: target.value, run: null })}
    >
      {options}
    </select>
  );
  return (
    <Page
      title={titles.memory}
      about={t.about}
      actions={
        <AddButton label={t.add}>
          {(close) => <RememberForm agent={agent} profile={profile} onDone={close} />}
        </AddButton>
      }
    >
      <Receipt />
      <search className="row wrap">
        <SearchBox
          label={t.search}
          value={text}
          onChange={(typed) => address.replace({ search: typed, run: null })}
        />
        {several && filter("agent", words.agent, <AgentOptions />)}
        {text.trim() && (
          <>
            {filter(
              "in",
              t.within,
              <Options
                labels={{ "": t.everywhere, ...Object.fromEntries(PLACES.map((it) => [it, corpora[it]])) }}
              />,
            )}
            {filter("origin", t.origin, <Options labels={origins} />)}
            {filter(
              "audience",
              t.audience,
              <Options
                labels={{
                  "": t.any,
                  owner: t.yours,
                  everyone: t.public,
                  ...Object.fromEntries(guests.map(({ audience, name }) => [audience, t.theirs(name)])),
                }}
              />,
            )}
          </>
        )}
      </search>
      {text.trim() ? <Searched search={search} /> : <Listed agent={agent} profile={profile} />}
    </Page>
  );
}

function Searched({ search }: { search: Search }): ReactNode {
  const address = useAddress();
  const run = address.get("run");
  const added = useReading("providers").data?.providers.some(({ kind }) => kind !== "text");
  return (
    <Card
      title={run ? t.byPolicy : t.fullText}
      actions={
        <>
          {run && (
            <Link className="small" href={`/runs/${run}`}>
              {words.openRun}
            </Link>
          )}
          {added && (
            <CommandButton
              command={{ recall: search }}
              title={t.charged}
              onDone={(answer) => address.replace({ run: variant(answer, "started")?.run ?? null })}
            >
              {t.recall}
            </CommandButton>
          )}
        </>
      }
    >
      {run ? <Recalled key={run} run={run} /> : <ByWords search={search} />}
    </Card>
  );
}

function ByWords({ search }: { search: Search }): ReactNode {
  return <Loaded reading={useReading({ search })}>{(found) => <Results found={found} />}</Loaded>;
}

function Recalled({ run }: { run: RunId }): ReactNode {
  return (
    <Loaded reading={useRounds(run)}>
      {(rounds) => {
        const note = rounds.prelude.notes.find((it) => "found" in it);
        return note ? (
          <Results found={note.found.found} />
        ) : (
          <div className="padded">
            <Outcome rounds={rounds} neutral />
          </div>
        );
      }}
    </Loaded>
  );
}

function Listed({ agent, profile }: { agent: string | null; profile: boolean }): ReactNode {
  const address = useAddress();
  const review = address.get("review") != null;
  const said = !review && address.get("in") === "conversations";
  const pages = usePages(
    (before) => ({ memories: { agent, within: said ? "conversations" : "memory", review, profile, before } }),
    (page) => page.before,
  );
  const memories = pages.data?.flatMap((page) => page.memories) ?? [];
  return (
    <>
      <Tabs
        tabs={[
          { label: t.profile, href: address.with({ in: null, review: null }), current: profile },
          {
            label: corpora.memory,
            href: address.with({ in: "memory", review: null }),
            current: !profile && !said && !review,
          },
          { label: t.review, href: address.with({ in: null, review: "1" }), current: review },
          {
            label: corpora.conversations,
            href: address.with({ in: "conversations", review: null }),
            current: said,
          },
        ]}
      />
      {profile && <p className="muted">{t.profileAbout}</p>}
      <Card>
        <Loaded reading={pages}>
          {() =>
            memories.length > 0 ? (
              <div className="items">
                {memories.map((memory) => (
                  <MemoryRow key={memory.id} memory={memory} here={address.with({})} />
                ))}
              </div>
            ) : review ? (
              <Empty icon={Brain} title={t.sound} hint={t.soundHint} />
            ) : (
              <Empty
                icon={Brain}
                title={said ? t.silent : profile ? t.blank : t.empty}
                hint={said ? undefined : t.hint}
              />
            )
          }
        </Loaded>
        <More pages={pages} />
      </Card>
    </>
  );
}
