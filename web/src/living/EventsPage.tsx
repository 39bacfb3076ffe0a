import { Zap } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { InspectLink } from "../content/Inspector";
import { Badge, Empty, Loaded, More, When, type Tone } from "../design/feedback";
import { Options } from "../design/forms";
import { Card, Page } from "../design/layout";
import { moment, shortId } from "../i18n/format";
import { messages } from "../i18n/messages";
import { titles } from "../i18n/titles";
import { words } from "../i18n/vocabulary";
import { useAddress } from "../shell/address";
import { usePages, useReading } from "../wire/readings";
import type { Event, EventState } from "../wire/schema";
import { kindOf, kinds } from "./triggers";
import "./living.css";

const t = messages({
  about: [
    "What has reached the host from schedules, watches, webhooks and channels, and what became of it.",
    "从日程、监视、Webhook 和渠道到达宿主的事件，以及它们的去向。",
  ],
  source: ["Source", "来源"],
  all: ["All sources", "全部来源"],
  channel: ["Channel", "渠道"],
  payload: ["Payload", "完整内容"],
  empty: ["No events yet", "还没有事件"],
  hint: [
    "One is recorded when a schedule fires, a watched file changes, or a request or a message comes in.",
    "日程触发、被监视的文件发生变化，或收到请求、消息时，都会记录一个事件。",
  ],
  gone: [(id: string) => `A past source (${id})`, (id: string) => `已结束的来源（${id}）`],
  expires: [(at: string) => `expires ${at}`, (at: string) => `${at} 过期`],
});

const states: Record<EventState, string> = messages({
  pending: ["Pending", "等待中"],
  delivered: ["Delivered", "已送达"],
  expired: ["Expired", "已过期"],
  unrouted: ["Unrouted", "无人订阅"],
  conflict: ["Conflict", "冲突"],
});
const causes: Partial<Record<EventState, string>> = messages({
  unrouted: ["No subscription wanted it.", "没有订阅需要这个事件。"],
  conflict: [
    "Its key had come before with other content, so it woke nothing.",
    "相同的键此前带着不同的内容出现过，因此没有唤醒任何对话。",
  ],
});
const tones: Record<EventState, Tone> = {
  pending: "accent",
  delivered: "good",
  expired: "warn",
  unrouted: "plain",
  conflict: "bad",
};

/** The sources and channels that still exist. An alarm that has fired is not among them. */
function useSourceNames(): Record<string, string> {
  const sources = useReading("sources").data?.sources ?? [];
  const channels = useReading("channels").data?.channels ?? [];
  return Object.fromEntries([
    ...sources.map(({ id, trigger, task }) => [id, `${kinds[kindOf(trigger)]}: ${task.split("\n")[0]}`]),
    ...channels.map(({ id, name }) => [id, `${t.channel}: ${name}`]),
  ]);
}

export function EventsPage(): ReactNode {
  const address = useAddress();
  const source = address.get("source");
  const names = useSourceNames();
  const pages = usePages(
    (before) => ({ events: { source, before } }),
    (page) => page.before,
  );
  const events = pages.data?.flatMap((page) => page.events) ?? [];
  return (
    <Page
      title={titles.events}
      about={t.about}
      actions={
        <select
          className="sources"
          aria-label={t.source}
          value={source ?? ""}
          onChange={({ target }) => address.replace({ source: target.value })}
        >
          <Options labels={{ "": t.all, ...(source && { [source]: shortId(source) }), ...names }} />
        </select>
      }
    >
      <Loaded reading={pages}>
        {() => (
          <Card>
            {events.length ? (
              <div className="items">
                {events.map((event) => (
                  <EventRow key={event.at} event={event} name={names[event.source]} />
                ))}
              </div>
            ) : (
              <Empty icon={Zap} title={t.empty} hint={t.hint}>
                <Link className="button" href="/schedules">
                  {titles.schedules}
                </Link>
              </Empty>
            )}
            <More pages={pages} />
          </Card>
        )}
      </Loaded>
    </Page>
  );
}

function EventRow({ event, name }: { event: Event; name: string | undefined }): ReactNode {
  const { source, sequence, kind, state, received, expires, run, head, payload } = event;
  return (
    <div className="stack tight">
      <div className="row">
        <span className="clip grow">
          <Link href={`/events?source=${source}`}>{name ?? t.gone(shortId(source))}</Link>
        </span>
        <Badge tone={tones[state]}>{states[state]}</Badge>
      </div>
      {head && <pre className="text">{head}</pre>}
      <p className="row wrap muted small">
        <span className="lead">
          <When t={received} /> · <code>{kind}</code> · #{sequence}
          {state === "pending" && expires != null && ` · ${t.expires(moment(expires))}`}
          {causes[state] && ` · ${causes[state]}`}
        </span>
        <InspectLink kind="content" id={payload}>
          {t.payload}
        </InspectLink>
        {run && <Link href={`/runs/${run}`}>{words.openRun}</Link>}
      </p>
    </div>
  );
}
