import { Plus } from "lucide-react";
import { useState, type ReactNode } from "react";
import { CommandButton, ConfirmButton } from "../design/commands";
import { Callout } from "../design/feedback";
import { Check, Choice, named, TextField } from "../design/fields";
import { FormButton } from "../design/forms";
import { Aside, badges, Fold, Item, Items, smallPrint } from "../design/lists";
import { count } from "../i18n/format";
import { messages } from "../i18n/messages";
import { words } from "../i18n/vocabulary";
import { toRun } from "../runs/RunLink";
import { AudienceField, useAgents } from "../team/minds";
import { useReading } from "../wire/readings";
import type { Provider, ProviderKind } from "../wire/schema";
import { useErrand } from "./Errand";
import { SettingRows } from "./SettingRow";

const t = messages({
  add: ["Add a provider", "添加检索源"],
  url: ["Connection string", "连接字符串"],
  urlHint: ["It is kept as a secret.", "它会作为密钥保存。"],
  publicOnly: ["Only what everyone may be told", "仅限可以告诉所有人的内容"],
  prepare: ["Prepare now", "立即准备"],
  latest: ["Latest preparation", "最近一次准备"],
  removing: [
    "Searches no longer go to it, and its vectors are deleted.",
    "搜索将不再使用它，它的向量也会被删除。",
  ],
  leaving: (table: string) => [
    `Searches no longer go to it. Its table ${table} stays in the database, where no erasure reaches it: drop it yourself.`,
    `搜索将不再使用它。数据表 ${table} 会留在数据库中，之后的清除不会涉及它，请自行删除。`,
  ],
  grammar: [
    "A policy names one provider, or several: “text and vectors” asks both at once, “text then vectors” goes on only while there are too few hits, and “vectors or text” only if the first fails.",
    "策略可以指定一个或多个检索源：“text and vectors” 同时询问两者；“text then vectors” 仅在结果不足时继续；“vectors or text” 仅在前者失败时改用后者。",
  ],
  policies: ["Which providers a search asks", "搜索时询问哪些检索源"],
  about: [
    "Memory is always searched by its words. To search it by meaning too, choose an embedding model and add a provider, which keeps the vectors.",
    "记忆始终可以按词搜索。若还想按语义搜索，请选择嵌入模型并添加保存向量的检索源。",
  ],
  needs: [
    "Every passage that it holds is sent to the embedding model.",
    "它保存的每个段落都会发送给嵌入模型。",
  ],
  counts: (done: string, due: string, old: string) => [
    `${done} searchable, ${due} pending, ${old} to delete`,
    `可搜索 ${done}，待处理 ${due}，待删除 ${old}`,
  ],
});

const kinds: Record<ProviderKind, string> = messages({
  text: ["Built-in full text", "内置全文检索"],
  vectors: ["Built-in vectors", "内置向量检索"],
  pgvector: ["PostgreSQL with pgvector", "PostgreSQL 与 pgvector"],
});

const states = badges({
  ready: ["Ready", "就绪", "good"],
  behind: ["Behind", "尚未跟上", "warn"],
  failing: ["Failing", "出错", "bad"],
});

export function Retrieval({ open }: { open: boolean }): ReactNode {
  const reading = useReading("providers");
  const fails = !!reading.data?.providers.some(({ failure }) => failure);
  return (
    <Fold key={String(open || fails)} title={words.meaning} open={open || fails}>
      <p className="muted padded">{t.about}</p>
      <SettingRows keys={["model.embedding"]} />
      <Items reading={reading}>
        {reading.data?.providers.map((it) => (
          <Row key={it.name} provider={it} />
        ))}
        <div>
          <AddProvider />
        </div>
        <Aside title={t.policies}>
          <p className="muted small">{t.grammar}</p>
          <SettingRows keys={["retrieval.memory", "retrieval.materials", "retrieval.catalogue"]} />
        </Aside>
      </Items>
    </Fold>
  );
}

function Row({ provider }: { provider: Provider }): ReactNode {
  const { name, kind, model, table, run, searchable, pending, unerased, failure } = provider;
  const agent = new Map(useAgents()).get(provider.agent ?? "");
  const [errand, showErrand] = useErrand();
  return (
    <Item
      title={name}
      marks={states[failure ? "failing" : pending + unerased > 0 ? "behind" : "ready"]}
      notes={smallPrint(
        kinds[kind],
        model,
        table,
        agent,
        provider.public_only && t.publicOnly,
        t.counts(count(searchable), count(pending), count(unerased)),
      )}
      actions={
        kind !== "text" && (
          <>
            {toRun(run, t.latest)}
            <CommandButton label={t.prepare} command={{ prepare_provider: { name } }} onDone={showErrand} />
            <ConfirmButton
              command={{ remove_provider: { name } }}
              removes={{ provider: name }}
              consequence={table ? t.leaving(table) : t.removing}
            />
          </>
        )
      }
    >
      {failure ? <Callout tone="bad">{failure}</Callout> : errand}
    </Item>
  );
}

function AddProvider(): ReactNode {
  const [kind, setKind] = useState<ProviderKind>("vectors");
  const choices = { vectors: kinds.vectors, pgvector: kinds.pgvector };
  return (
    <FormButton
      icon={Plus}
      label={t.add}
      command={(entries) => ({
        add_provider: {
          kind,
          ...entries.some("name", "url", "agent"),
          public_only: entries.ticked("public"),
        },
      })}
    >
      <Choice label={words.kind} hint={t.needs} choices={choices} value={kind} onChange={setKind} />
      {kind === "pgvector" && (
        <TextField
          {...named(t, "url")}
          type="password"
          placeholder="postgres://user:password@host/database"
        />
      )}
      <TextField label={words.name} optional name="name" placeholder={kind} />
      <AudienceField />
      <Check label={t.publicOnly} name="public" />
    </FormButton>
  );
}
