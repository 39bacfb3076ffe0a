import type { ReactNode } from "react";
import { Link } from "wouter";
import { spelledOut, withoutColours } from "../content/inert";
import { Button } from "../design/buttons";
import { Badge, Callout, Loaded } from "../design/feedback";
import { Choice } from "../design/fields";
import { Page } from "../design/layout";
import { List } from "../design/lists";
import { moment, shortId, titled } from "../i18n/format";
import { messages } from "../i18n/messages";
import { words } from "../i18n/vocabulary";
import { useAddress } from "../shell/address";
import { useReading } from "../wire/readings";
import type { Moment, MomentKind, RunAt } from "../wire/schema";
import { TrialMark } from "./marks";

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

const kinds: Record<MomentKind, string> = messages({
  heard: ["Heard", "收到"],
  said: ["Said", "回复"],
  called: ["Called", "调用"],
  result: ["Result", "结果"],
  ended: ["Ended", "结束"],
});

function MomentView({ moment: { turn, kind, text } }: { moment: Moment }): ReactNode {
  return (
    <div>
      <p className="muted small">
        {kinds[kind]}
        {turn > 0 && ` · ${words.turn(turn)}`}
      </p>
      <pre className="bounded" tabIndex={0}>
        {spelledOut(withoutColours(text))}
      </pre>
    </div>
  );
}

function runAt(text: string): RunAt {
  const [first = "", second] = text.split("/");
  return second ? { trial: first, run: second } : { run: first };
}

export default function ComparePage(): ReactNode {
  const address = useAddress();
  const runs = useReading({ runs: { limit: 100 } }).data?.runs ?? [];
  const [a, b] = [address.get("a") ?? "", address.get("b") ?? ""];
  const listed = runs.map(({ run, task, started }) => [
    run,
    `${moment(started)} · ${titled(task).slice(0, 80)}`,
  ]);
  const choice = (side: "a" | "b", chosen: string): ReactNode => (
    <Choice
      label={t[side]}
      choices={{
        [chosen]: chosen.split("/").map(shortId).join(" / ") || words.none,
        ...Object.fromEntries(listed),
      }}
      value={chosen}
      onChange={(run) => address.replace({ [side]: run })}
    />
  );
  return (
    <Page title={t.title} about={t.about}>
      <div className="sides">
        {choice("a", a)}
        {choice("b", b)}
      </div>
      {a && <Sides runs={(b ? [a, b] : [a]).map(runAt)} />}
    </Page>
  );
}

/** With one run, it shows the steps of that one. */
function Sides({ runs }: { runs: RunAt[] }): ReactNode {
  const reading = useReading({ difference: { a: runs[0]!, b: runs.at(-1)! } });
  const { a = [], b = [], first } = reading.data ?? {};
  const jump = (): void => document.querySelector<HTMLElement>(".sides[aria-current]")?.focus();
  return (
    <Loaded reading={reading}>
      {first == null && runs.length > 1 && <Callout tone="good" text={t.same} />}
      {first != null && (
        <div>
          <Button label={t.jump} onClick={jump} />
        </div>
      )}
      <List>
        <div className="sides">
          {runs.map(({ trial, run }, side) => (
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
            {[a, b].slice(0, runs.length).map((moments, side) =>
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
      </List>
    </Loaded>
  );
}
