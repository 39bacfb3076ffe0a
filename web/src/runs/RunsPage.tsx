import { ListTree, SearchX } from "lucide-react";
import type { ReactNode } from "react";
import { LinkButton } from "../design/buttons";
import { Empty } from "../design/feedback";
import { Filter, PageSearch } from "../design/fields";
import { Card, Page } from "../design/layout";
import { keysOf, messages } from "../i18n/messages";
import { titles } from "../i18n/titles";
import { completions, words } from "../i18n/vocabulary";
import { Stopping } from "../limits/Controls";
import { useAddress } from "../shell/address";
import { useAgents } from "../team/minds";
import { usePages } from "../wire/readings";
import { RunTable } from "./RunTable";

const t = messages({
  about: [
    "A run is the work on one message or one event, with its turns and its cost. The newest come first.",
    "一次运行是针对一条消息或一个事件所做的工作，包括各轮过程和费用。最新的在前。",
  ],
  search: ["Search messages and replies", "搜索消息和回复"],
  anyState: ["Any status", "全部状态"],
  active: ["Active", "进行中"],
  anyAgent: ["Any agent", "全部智能体"],
  empty: ["No runs yet", "还没有运行"],
  emptyHint: [
    "Each message to an agent starts a run, which you can read here turn by turn.",
    "发给智能体的每条消息都会开始一次运行，你可以在这里逐轮查看。",
  ],
  start: ["Start a chat", "开始对话"],
  noMatch: ["No run matches", "没有匹配的运行"],
  clear: ["Clear the filters", "清除筛选"],
});

export default function RunsPage(): ReactNode {
  const address = useAddress();
  const [search, state, agent] = ["search", "status", "agent"].map(address.get);
  const filter = {
    search: search?.trim() || null,
    agent,
    active: state === "active" || null,
    completion: keysOf(completions).find((name) => name === state),
  };
  const pages = usePages((before) => ({ runs: { ...filter, before } }));
  const runs = pages.data?.flatMap((page) => page.runs) ?? [];
  return (
    <Page title={titles.runs} about={t.about} actions={<Stopping />}>
      <search className="row wrap">
        <PageSearch label={t.search} />
        <Filter
          name="status"
          label={words.status}
          choices={{ "": t.anyState, active: t.active, ...completions }}
        />
        <Filter name="agent" label={words.agent} choices={[["", t.anyAgent], ...useAgents()]} />
      </search>
      <Card reading={pages}>
        {runs.length > 0 ? (
          <RunTable runs={runs} />
        ) : search || state || agent ? (
          <Empty icon={SearchX} title={t.noMatch}>
            <LinkButton to="/runs" label={t.clear} />
          </Empty>
        ) : (
          <Empty icon={ListTree} title={t.empty} hint={t.emptyHint}>
            <LinkButton to="/chat" label={t.start} look="primary" />
          </Empty>
        )}
      </Card>
    </Page>
  );
}
