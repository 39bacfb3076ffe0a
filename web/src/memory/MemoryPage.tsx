import { Brain } from "lucide-react";
import { useState, type ReactNode } from "react";
import { useParams } from "wouter";
import { CommandButton } from "../design/commands";
import { AddButton } from "../design/Dialog";
import { Empty, Loaded } from "../design/feedback";
import { Filter, PageSearch } from "../design/fields";
import { Card, Page } from "../design/layout";
import { List } from "../design/lists";
import { keysOf, messages } from "../i18n/messages";
import { titles } from "../i18n/titles";
import { words } from "../i18n/vocabulary";
import { toRun } from "../runs/RunLink";
import { Outcome } from "../setup/Errand";
import { useAddress } from "../shell/address";
import { useAgents } from "../team/minds";
import { variant } from "../wire/host";
import { usePages, useReading } from "../wire/readings";
import type { Hit, RunId, Search } from "../wire/schema";
import { useRounds } from "../wire/useRounds";
import { useGuests } from "./audiences";
import { Receipt } from "./Forget";
import { corpora, origins, Results } from "./Found";
import { Materials } from "./Materials";
import { MemoryForm } from "./MemoryForm";
import { Actions, MemoryRow, OneMemory } from "./OneMemory";

const t = messages({
  about: [
    "What the agent knows, and the documents that it can look things up in.",
    "智能体知道的事，以及它可以查阅的文档。",
  ],
  add: ["Add a memory", "添加记忆"],
  search: ["Search memories, chats and materials", "搜索记忆、对话和资料"],
  within: ["Where to look", "搜索范围"],
  everywhere: ["Everywhere", "全部"],
  audience: ["For anyone", "任何受众"],
  yours: ["What you may be told", "可以告诉你的"],
  public: ["What everyone may be told", "可以告诉所有人的"],
  theirs: (name: string) => [`What ${name} may be told`, `可以告诉 ${name} 的`],
  results: ["Results", "搜索结果"],
  recall: ["Search by meaning too", "同时按语义搜索"],
  charged: [
    "This makes one small model call, and finds what one agent would.",
    "这会产生一次小的模型调用，结果与单个智能体能找到的相同。",
  ],
  show: ["Show", "显示"],
  empty: ["Nothing here yet", "这里还没有内容"],
  profile: [
    "The profile is the few facts that the agent always has in mind. It looks the others up.",
    "档案是智能体始终记着的少数事实，其余的记忆由它按需查找。",
  ],
  review: [
    "A memory comes here when something that it rests on is corrected or erased.",
    "当一条记忆所依据的内容被更正或清除时，它会出现在这里。",
  ],
  hint: [
    "Tell the agent to remember something, or add a memory here.",
    "让智能体记住某件事，或在这里添加一条记忆。",
  ],
});
const lists = messages({
  "": ["All", "全部"],
  profile: ["The profile", "档案"],
  review: ["To review", "待复核"],
  conversations: ["Said in chats", "对话中说过的"],
});

const PLACES = ["memory", "conversations", "materials"] as const;
const HITS = 30;
const FIRST_SHOWN = 12;

export default function MemoryPage(): ReactNode {
  const { id } = useParams<{ id?: string }>();
  return id ? <OneMemory key={id} id={id} /> : <Memories />;
}

function Memories(): ReactNode {
  const address = useAddress();
  const guests = useGuests().map(({ audience, name }) => [audience, t.theirs(name)]);
  const audiences = { "": t.audience, owner: t.yours, everyone: t.public, ...Object.fromEntries(guests) };
  const agents = useAgents();
  const [text, agent] = [address.get("search")?.trim(), address.get("agent")];
  const place = PLACES.find((name) => name === address.get("in"));
  const origin = keysOf(origins).find((name) => name === address.get("origin"));
  const places = Object.fromEntries(PLACES.map((it) => [it, corpora[it]]));
  return (
    <Page title={titles.memory} about={t.about}>
      <Receipt />
      <search className="row wrap">
        <PageSearch label={t.search} clears="run" />
        {agents.length > 1 && (
          <Filter
            name="agent"
            label={words.agent}
            choices={[["", words.allAgents], ...agents]}
            clears="run"
          />
        )}
        {text && (
          <>
            <Filter name="in" label={t.within} clears="run" choices={{ "": t.everywhere, ...places }} />
            <Filter
              name="origin"
              label={words.origin}
              clears="run"
              choices={{ "": words.origin, ...origins }}
            />
            <Filter name="audience" label={t.audience} clears="run" choices={audiences} />
          </>
        )}
      </search>
      {text ? (
        <Searched
          search={{
            text,
            agent,
            origin,
            within: place ? [place] : [...PLACES],
            audience: address.get("audience"),
            limit: HITS,
          }}
        />
      ) : (
        <div className="columns knowledge">
          <Listed agent={agent} />
          <Materials agent={agent ?? undefined} />
        </div>
      )}
    </Page>
  );
}

const actionsOf = ({ source, corpus }: Hit): ReactNode =>
  corpus !== "materials" && <Actions id={source} corpus={corpus} />;

function Searched({ search }: { search: Search }): ReactNode {
  const address = useAddress();
  const run = address.get("run");
  const added = useReading("providers").data?.providers.some(({ kind }) => kind !== "text");
  const byWords = useReading({ search: { ...search, wide: true } });
  return (
    <Card
      title={t.results}
      actions={
        <>
          {toRun(run)}
          {added && (
            <CommandButton
              label={t.recall}
              command={{ recall: search }}
              title={t.charged}
              onDone={(answer) => address.replace({ run: variant(answer, "started")?.run ?? null })}
            />
          )}
        </>
      }
    >
      {run ? (
        <Recalled key={run} run={run} />
      ) : (
        <Loaded reading={byWords}>{(found) => <Results found={found} actions={actionsOf} />}</Loaded>
      )}
    </Card>
  );
}

function Recalled({ run }: { run: RunId }): ReactNode {
  return (
    <Loaded reading={useRounds(run)}>
      {(rounds) => {
        const note = rounds.prelude.notes.find((it) => "found" in it);
        return note ? (
          <Results found={note.found.found} detailed />
        ) : (
          <div className="padded">
            <Outcome rounds={rounds} neutral />
          </div>
        );
      }}
    </Loaded>
  );
}

function Listed({ agent }: { agent: string | null }): ReactNode {
  const show = useAddress().get("show");
  const [all, setAll] = useState(false);
  const [profile, review] = [show === "profile", show === "review"];
  const within = show === "conversations" ? show : "memory";
  const pages = usePages((before) => ({ memories: { agent, wide: true, within, review, profile, before } }));
  const memories = pages.data?.flatMap((page) => page.memories) ?? [];
  const cut = !all && memories.length > FIRST_SHOWN;
  return (
    <List
      title={corpora.memory}
      actions={
        <>
          <Filter name="show" label={t.show} choices={lists} />
          <AddButton label={t.add}>
            <MemoryForm agent={agent} />
          </AddButton>
        </>
      }
      about={profile ? t.profile : review && t.review}
      empty={<Empty icon={Brain} title={t.empty} hint={show ? undefined : t.hint} />}
      reading={cut ? { ...pages, hasNextPage: true, fetchNextPage: () => setAll(true) } : pages}
    >
      {(cut ? memories.slice(0, FIRST_SHOWN) : memories).map((it) => (
        <MemoryRow key={it.id} memory={it} />
      ))}
    </List>
  );
}
