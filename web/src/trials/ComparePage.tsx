import type { ReactNode } from "react";
import { Link } from "wouter";
import { Badge, Callout, Loaded } from "../design/feedback";
import { Field } from "../design/forms";
import { Card, Page } from "../design/layout";
import { moment, shortId, titled } from "../i18n/format";
import { messages } from "../i18n/messages";
import { useAddress } from "../shell/address";
import { useReading } from "../wire/readings";
import type { RunAt } from "../wire/schema";
import { TrialMark } from "./marks";
import { MomentView } from "./Moment";

const t = messages({
  title: ["Two runs, side by side", "并排比较两次运行"],
  about: ["Ids and times of day do not count as differences.", "编号和时刻的不同不算作差异。"],
  a: ["Left", "左侧"],
  b: ["Right", "右侧"],
  real: ["Real", "真实"],
  first: ["They first differ here", "从这里开始不同"],
  jump: ["Go to the first difference", "跳到第一处不同"],
  same: ["They do not differ.", "两者没有差异。"],
  over: ["This run has no more.", "此运行到此为止。"],
});

function runAt(text: string): RunAt {
  const [first = "", second] = text.split("/");
  return second ? { trial: first, run: second } : { run: first };
}

export function ComparePage(): ReactNode {
  const address = useAddress();
  const runs = useReading({ runs: { limit: 100 } }).data?.runs ?? [];
  const [a, b] = [address.get("a"), address.get("b")];
  const choice = (side: "a" | "b", chosen: string | null): ReactNode => (
    <Field label={t[side]}>
      <select value={chosen ?? ""} onChange={({ target }) => address.replace({ [side]: target.value })}>
        {runs.every(({ run }) => run !== chosen) && (
          <option value={chosen ?? ""}>{chosen?.split("/").map(shortId).join(" / ")}</option>
        )}
        {runs.map(({ run, task, started }) => (
          <option key={run} value={run}>
            {moment(started)} · {titled(task).slice(0, 80)}
          </option>
        ))}
      </select>
    </Field>
  );
  return (
    <Page title={t.title} about={t.about}>
      <div className="sides">
        {choice("a", a)}
        {choice("b", b)}
      </div>
      {a && b && <Sides a={runAt(a)} b={runAt(b)} />}
    </Page>
  );
}

function Sides(pair: { a: RunAt; b: RunAt }): ReactNode {
  return (
    <Loaded reading={useReading({ difference: pair })}>
      {({ a, b, first }) => (
        <>
          {first == null ? (
            <Callout tone="good">{t.same}</Callout>
          ) : (
            <div>
              <button onClick={() => document.querySelector<HTMLElement>(".sides[aria-current]")?.focus()}>
                {t.jump}
              </button>
            </div>
          )}
          <Card>
            <div className="items">
              <div className="sides">
                {[pair.a, pair.b].map(({ trial, run }, side) => (
                  <div key={side} className="row wrap">
                    {trial ? <TrialMark /> : <Badge>{t.real}</Badge>}
                    <Link className="mono" href={trial ? `/trials/${trial}` : `/runs/${run}`}>
                      {shortId(run)}
                    </Link>
                  </div>
                ))}
              </div>
              {(a.length > b.length ? a : b).map((_, index) => (
                <div key={index} className="sides" tabIndex={-1} aria-current={index === first || undefined}>
                  {index === first && <Badge tone="warn">{t.first}</Badge>}
                  {[a, b].map((moments, side) =>
                    moments[index] ? (
                      <MomentView key={side} moment={moments[index]} />
                    ) : (
                      <p key={side} className="muted small">
                        {index === moments.length && t.over}
                      </p>
                    ),
                  )}
                </div>
              ))}
            </div>
          </Card>
        </>
      )}
    </Loaded>
  );
}
