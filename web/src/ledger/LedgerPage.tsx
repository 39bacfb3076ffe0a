import { useMutation } from "@tanstack/react-query";
import { SearchX, ShieldCheck } from "lucide-react";
import type { ReactNode } from "react";
import { Button } from "../design/buttons";
import { ConfirmButton } from "../design/commands";
import { Callout, Empty, Problem } from "../design/feedback";
import { Suggestions } from "../design/fields";
import { Entries, submitting } from "../design/forms";
import { Card, Page } from "../design/layout";
import { count } from "../i18n/format";
import { messages } from "../i18n/messages";
import { titles } from "../i18n/titles";
import { useAddress } from "../shell/address";
import { ask } from "../wire/host";
import { usePages } from "../wire/readings";
import { Lines } from "./Lines";

const t = messages({
  about: [
    "The host's record of everything that happened. Each line is chained to the one before, so that damage shows.",
    "宿主对发生过的一切所做的记录。每一行都与前一行相连，因此损坏能被发现。",
  ],
  verify: ["Verify the chain", "校验哈希链"],
  reindex: ["Rebuild indexes", "重建索引"],
  reindexAbout: [
    "The indexes behind lists, search and costs are made again from the ledger, which does not change. On a large ledger this takes a while.",
    "列表、搜索和费用所用的索引将根据账本重建，账本本身不变。账本较大时需要一些时间。",
  ],
  kind: ["Kind, such as tool_result", "类型，例如 tool_result"],
  run: ["Run id", "运行 ID"],
  filter: ["Filter", "筛选"],
  noMatch: ["No line matches", "没有匹配的记录"],
  noMatchHint: ["A kind and a run id must be given in full.", "类型和运行 ID 必须完整填写。"],
  from: (seq: number) => [`Line ${seq}, and those before it.`, `第 ${seq} 行及更早的记录。`],
  newest: ["Show the newest", "查看最新记录"],
  good: (n: string) => [`The chain is intact: ${n} lines verified.`, `哈希链完好：已校验 ${n} 行。`],
  bad: (seq: number) => [`The chain breaks at line ${seq}.`, `哈希链在第 ${seq} 行断开。`],
});

export default function LedgerPage(): ReactNode {
  const address = useAddress();
  const [kind, run] = ["kind", "run"].map(address.get);
  const line = Math.trunc(Number(address.get("line"))) || undefined;
  const pages = usePages((before) => ({ ledger: { kind, run, before: before ?? (line && line + 1) } }));
  const lines = pages.data?.flatMap((page) => page.lines) ?? [];
  const check = useMutation({ mutationFn: () => ask("verify") });
  const filter = (entries: Entries): void =>
    address.replace({ kind: entries.text("kind").toLowerCase(), run: entries.text("run"), line: null });
  const box = (name: "kind" | "run"): ReactNode => (
    <input
      className="lead"
      name={name}
      list={name}
      aria-label={t[name]}
      placeholder={t[name]}
      defaultValue={address.get(name) ?? ""}
    />
  );
  return (
    <Page
      title={titles.ledger}
      about={t.about}
      actions={
        <>
          <ConfirmButton command="reindex" label={t.reindex} consequence={t.reindexAbout} />
          <Button
            className="primary"
            icon={ShieldCheck}
            label={t.verify}
            busy={check.isPending}
            onClick={() => check.mutate()}
          />
        </>
      }
    >
      <Problem error={check.error} />
      {check.data &&
        (check.data.first_bad ? (
          <Callout
            tone="bad"
            role="alert"
            text={t.bad(check.data.first_bad.seq)}
            note={check.data.first_bad.cause}
          />
        ) : (
          <Callout tone="good" icon={ShieldCheck} role="status" text={t.good(count(check.data.lines))}>
            <code className="muted">{check.data.head}</code>
          </Callout>
        ))}
      <form key={`${kind} ${run}`} className="row wrap" onSubmit={submitting(filter)}>
        {box("kind")}
        <Suggestions id="kind" values={lines.map((shown) => shown.kind)} />
        {box("run")}
        <button>{t.filter}</button>
      </form>
      {line && <Callout text={t.from(line)} link={[address.with({ line: null }), t.newest]} />}
      <Card reading={pages}>
        {lines.length === 0 && <Empty icon={SearchX} title={t.noMatch} hint={t.noMatchHint} />}
        <Lines key={line} lines={lines} chosen={line} />
      </Card>
    </Page>
  );
}
