import { Scale } from "lucide-react";
import type { ReactNode } from "react";
import { Link, useParams } from "wouter";
import { AddButton } from "../design/Dialog";
import { Empty, Loaded, When } from "../design/feedback";
import { Card, Page, Table } from "../design/layout";
import { messages } from "../i18n/messages";
import { titles } from "../i18n/titles";
import { ScopeName } from "../limits/scopes";
import { ForAgent } from "../team/minds";
import { useReading } from "../wire/readings";
import { changeText } from "./Change";
import { EvaluateForm } from "./EvaluateForm";
import { EvaluationPage, passed, sides } from "./EvaluationPage";
import { Verdict } from "./marks";

const t = messages({
  about: [
    "An agent as it is, against the same agent after one change, on the same cases.",
    "在同一批用例上，比较智能体的现状与做出一项改动之后的表现。",
  ],
  add: ["New evaluation", "新建评估"],
  empty: ["Nothing has been evaluated", "还没有任何评估"],
  hint: [
    "Would a cheaper model do as well? Did an edit break anything? Find out before you adopt it.",
    "更便宜的模型是否同样好用？某次修改有没有弄坏什么？采用之前先弄清楚。",
  ],
  change: ["Change", "改动"],
  verdict: ["Verdict", "结论"],
  adopted: ["adopted", "已采用"],
});

export function EvaluationsPage(): ReactNode {
  const { evaluation } = useParams<{ evaluation?: string }>();
  return evaluation ? <EvaluationPage key={evaluation} id={evaluation} /> : <List />;
}

function List(): ReactNode {
  return (
    <Page
      title={titles.evaluations}
      about={t.about}
      actions={
        <AddButton label={t.add}>
          {() => <ForAgent>{(agent) => <EvaluateForm agent={agent} />}</ForAgent>}
        </AddButton>
      }
    >
      <Loaded reading={useReading({ evaluations: {} })}>
        {({ evaluations }) => (
          <Card>
            {evaluations.length === 0 ? (
              <Empty icon={Scale} title={t.empty} hint={t.hint} />
            ) : (
              <Table
                rows={evaluations}
                id={({ id }) => id}
                columns={[
                  {
                    title: t.change,
                    kind: "main",
                    cell: ({ id, change, agent, suites, started, adopted }) => (
                      <>
                        <Link href={`/evaluations/${id}`}>{changeText(change)}</Link>
                        <div className="muted small">
                          <ScopeName scope={{ agent }} /> · <When t={started} />
                          {[...suites, ...(adopted == null ? [] : [t.adopted])].map((note) => ` · ${note}`)}
                        </div>
                      </>
                    ),
                  },
                  {
                    title: sides.baseline,
                    kind: "end extra",
                    cell: ({ baseline }) => baseline && passed(baseline),
                  },
                  { title: sides.candidate, kind: "end extra", cell: ({ candidate }) => passed(candidate) },
                  { title: t.verdict, cell: (evaluation) => <Verdict evaluation={evaluation} /> },
                ]}
              />
            )}
          </Card>
        )}
      </Loaded>
    </Page>
  );
}
