import type { ReactNode } from "react";
import { Loaded } from "../design/feedback";
import { Page } from "../design/layout";
import { List } from "../design/lists";
import { messages } from "../i18n/messages";
import { titles } from "../i18n/titles";
import { AgentChoice, WithAgent } from "../team/minds";
import { useReading } from "../wire/readings";
import type { Agent } from "../wire/schema";
import { BirthCard, DescribeButton } from "./Birth";
import { LearningCards } from "./Learning";
import { UndertakingRow } from "./Undertakings";
import { Upkeep } from "./Upkeep";

const t = messages({
  about: [
    "An agent can work on itself: write its own program from your description, learn from its failures, and mend what breaks. This is where you allow that, follow it and undo it.",
    "智能体可以改进自身：根据你的描述编写自己的程序、从失败中学习、修复故障。你可以在这里允许、跟踪和撤销这些工作。",
  ],
  work: ["What it has tried", "尝试过的内容"],
  empty: ["It has not worked on itself yet.", "它还没有改进过自身。"],
});

export default function GrowthPage(): ReactNode {
  return <WithAgent>{(agent) => <Growth agent={agent} />}</WithAgent>;
}

function Growth({ agent }: { agent: Agent }): ReactNode {
  const learning = useReading({ learning: { agent: agent.id } });
  return (
    <Page
      title={titles.growth}
      about={t.about}
      actions={
        <>
          <AgentChoice agent={agent} />
          <DescribeButton />
        </>
      }
      reading={useReading({ standing: { agent: agent.id } })}
    >
      {(standing) => (
        <>
          {standing.birth && <BirthCard agent={agent} birth={standing.birth} />}
          {(standing.birth?.stage ?? "born") === "born" && (
            <>
              <Upkeep agent={agent} standing={standing} />
              <Loaded reading={learning}>{(it) => <LearningCards agent={agent.id} learning={it} />}</Loaded>
            </>
          )}
          <List title={t.work} empty={t.empty}>
            {[...standing.undertakings, ...(learning.data?.rounds ?? [])]
              .sort((a, b) => b.started - a.started)
              .map((undertaking) => (
                <UndertakingRow key={undertaking.run} agent={agent} {...undertaking} />
              ))}
          </List>
        </>
      )}
    </Page>
  );
}
