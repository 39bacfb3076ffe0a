import { ArrowRight, Inbox } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { InspectLink } from "../content/Inspector";
import { Badge, Empty, Loaded, When } from "../design/feedback";
import { Card, Page } from "../design/layout";
import { messages } from "../i18n/messages";
import { titles } from "../i18n/titles";
import { signalKinds, words } from "../i18n/vocabulary";
import { useAddress } from "../shell/address";
import { useReading } from "../wire/readings";
import type { SignalLine } from "../wire/schema";
import { MindOptions } from "./minds";

const t = messages({
  about: ["What minds have said to each other.", "各个心智之间传递的消息。"],
  recipient: ["Recipient", "收件方"],
  anyone: ["To anyone", "全部收件方"],
  waiting: ["Not read yet", "尚未读取"],
  read: ["Read lately", "最近已读"],
  empty: ["No signal yet", "还没有信号"],
  hint: [
    "Messages, notes and the handbacks of delegates will be listed here.",
    "消息、留言和受托者的交回会显示在这里。",
  ],
  whole: ["Whole text", "全文"],
  reader: ["Reader's run", "读取方的运行"],
});

export function InboxPage(): ReactNode {
  const address = useAddress();
  const to = address.get("to");
  return (
    <Page
      title={titles.inbox}
      about={t.about}
      actions={
        <select
          aria-label={t.recipient}
          value={to ?? ""}
          onChange={({ target }) => address.replace({ to: target.value })}
        >
          <option value="">{t.anyone}</option>
          <MindOptions />
        </select>
      }
    >
      <Loaded reading={useReading({ inbox: { address: to } })}>
        {({ waiting, read }) =>
          waiting.length + read.length ? (
            <>
              <Signals title={t.waiting} signals={waiting} />
              <Signals title={t.read} signals={read} />
            </>
          ) : (
            <Card>
              <Empty icon={Inbox} title={t.empty} hint={t.hint} />
            </Card>
          )
        }
      </Loaded>
    </Page>
  );
}

function Signals({ title, signals }: { title: string; signals: SignalLine[] }): ReactNode {
  return (
    signals.length > 0 && (
      <Card title={title}>
        <div className="items">
          {signals.map(({ id, from, to, kind, first_line, text, t: at, session, consumed_by }) => (
            <div key={id} className="stack tight">
              <div className="row wrap">
                <strong>{from}</strong>
                <ArrowRight className="muted" />
                <strong>{to}</strong>
                <Badge>{signalKinds[kind]}</Badge>
              </div>
              <p>{first_line}</p>
              <div className="row wrap muted small notes">
                <When t={at} />
                <InspectLink kind="content" id={text}>
                  {t.whole}
                </InspectLink>
                <Link href={`/runs/${session}`}>{words.sender}</Link>
                {consumed_by && <Link href={`/runs/${consumed_by}`}>{t.reader}</Link>}
              </div>
            </div>
          ))}
        </div>
      </Card>
    )
  );
}
