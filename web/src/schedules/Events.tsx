import { type ReactNode } from "react";
import { InspectLink } from "../content/Inspector";
import { When } from "../design/feedback";
import { Items, smallPrint } from "../design/lists";
import { messages } from "../i18n/messages";
import { words } from "../i18n/vocabulary";
import { toRun } from "../runs/RunLink";
import { usePages, useReading } from "../wire/readings";

const t = messages({
  payload: ["All of it", "完整内容"],
  pending: ["Waiting", "等待中"],
  delivered: ["Delivered", "已送达"],
  expired: ["Expired", "已过期"],
  unrouted: ["No chat wanted it", "没有对话需要它"],
  conflict: ["Ignored: its id came before, with other content", "已忽略：相同的 ID 此前带着不同的内容出现过"],
});

/** Those of one source or, with none, of every source and channel. */
export function Events({ source }: { source?: string }): ReactNode {
  const sources = useReading("sources").data?.sources;
  const channels = useReading("channels").data?.channels;
  const pages = usePages((before) => ({ events: { source, before } }));
  const name = (of: string): string | undefined =>
    sources?.find(({ id }) => id === of)?.task ?? channels?.find(({ id }) => id === of)?.name;
  return (
    <Items reading={pages} empty={words.none}>
      {pages.data
        ?.flatMap((page) => page.events)
        .map((event) => (
          <div key={event.at} className="stack tight">
            {!source && <span className="clip">{name(event.source)}</span>}
            {event.head && <pre className="text">{event.head}</pre>}
            {smallPrint(
              <When t={event.received} />,
              <code>{event.kind}</code>,
              t[event.state],
              <InspectLink label={t.payload} id={event.payload} />,
              toRun(event.run),
            )}
          </div>
        ))}
    </Items>
  );
}
