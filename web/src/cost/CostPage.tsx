import { useState, type ReactNode } from "react";
import { DayChart } from "../design/DayChart";
import { Callout, Loaded, Meter } from "../design/feedback";
import { Picker } from "../design/fields";
import { Card, Page, Panel, Stats } from "../design/layout";
import { Item, List, smallPrint } from "../design/lists";
import { cacheRate, caveats, count, money, roughly, spent } from "../i18n/format";
import { messages } from "../i18n/messages";
import { titles } from "../i18n/titles";
import { words } from "../i18n/vocabulary";
import { RunTable } from "../runs/RunTable";
import { useReading } from "../wire/readings";
import type { Cost, CostAnswer } from "../wire/schema";
import { Budgets } from "./Budgets";
import { lastDays } from "./days";
import { usePeriod } from "./Period";

const t = messages({
  about: [
    "What the models cost, and the budgets that stop them. The tightest limit binds.",
    "模型的花费，以及约束花费的预算。以最严格的限额为准。",
  ],
  total: ["Spent in all", "累计花费"],
  byDay: ["By day", "按日"],
  by_agent: ["By agent", "按智能体"],
  by_model: ["By model", "按模型"],
  byRun: ["Costliest runs", "花费最高的运行"],
  measure: ["Measure", "指标"],
  setPrice: ["Set a price", "设置价格"],
  empty: ["Charts appear after the first model call.", "第一次模型调用之后会显示图表。"],
  leftOut: (n: string) => [
    `Includes estimated calls (${n}), which count as neither in nor out.`,
    `含 ${n} 次估算的调用，它们不计入输入或输出。`,
  ],
  unpriced: (n: string) => [
    `Calls with no known price: ${n}. Their cost is missing from these sums. Limits count an assumed price for those that are not local.`,
    `有 ${n} 次调用价格未知，其费用未计入这些合计。非本机模型在限额中按假定价格计算。`,
  ],
});

export default function CostPage(): ReactNode {
  return (
    <Page title={titles.cost} about={t.about}>
      <Budgets />
      <Loaded reading={useReading("cost_view")}>
        {(costs) => (costs.total.calls ? <History costs={costs} /> : <p className="muted">{t.empty}</p>)}
      </Loaded>
    </Page>
  );
}

function details(cost: Cost): ReactNode {
  return smallPrint(
    `${words.calls} ${count(cost.calls)}`,
    `${words.tokens} ${roughly(cost.tokens)}`,
    `${words.cacheRate} ${cacheRate(cost)}`,
    caveats(cost),
  );
}

function History({ costs }: { costs: CostAnswer }): ReactNode {
  const { total, by_day, by_run } = costs;
  const today = useReading("status").data?.budgets.day;
  const [measure, setMeasure] = useState<"spent" | "tokens">(total.spent ? "spent" : "tokens");
  const [period, periods] = usePeriod();
  const measures = { spent: words.cost, tokens: words.tokens };
  const split = [
    total.calls > total.estimated && words.split(roughly(total.input), roughly(total.output)),
    total.estimated > 0 && t.leftOut(count(total.estimated)),
  ];
  return (
    <>
      <Stats
        rows={[
          [t.total, spent(total), caveats(total)],
          [words.calls, count(total.calls)],
          [words.tokens, roughly(total.tokens), smallPrint(...split)],
          [words.cacheRate, cacheRate(total)],
        ]}
      />
      {total.unpriced > 0 && (
        <Callout tone="warn" text={t.unpriced(count(total.unpriced))} link={["/models", t.setPrice]} />
      )}
      <Panel
        title={t.byDay}
        actions={
          <>
            <Picker aria-label={t.measure} choices={measures} value={measure} onChange={setMeasure} />
            {periods}
          </>
        }
      >
        <DayChart
          days={today ? lastDays(by_day, today, period) : []}
          series={[{ colour: "var(--accent)", of: (cost) => cost[measure] }]}
          format={measure === "spent" ? money : roughly}
          tip={(day, cost) => <Item title={`${day} · ${spent(cost)}`} notes={details(cost)} />}
        />
      </Panel>
      <div className="columns">
        {(["by_model", "by_agent"] as const).map((share) => (
          <List key={share} title={t[share]}>
            {costs[share]
              .toSorted(([, a], [, b]) => b[measure] - a[measure])
              .map(([name, cost]) => (
                <Item key={name} title={name} notes={details(cost)} actions={spent(cost)}>
                  <Meter label={name} used={cost[measure]} of={total[measure]} />
                </Item>
              ))}
          </List>
        ))}
      </div>
      <Card title={t.byRun}>
        <RunTable runs={by_run} ranked />
      </Card>
    </>
  );
}
