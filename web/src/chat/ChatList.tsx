import { Pin } from "lucide-react";
import { Fragment, useDeferredValue, useState, type ReactNode } from "react";
import { Link, useLocation } from "wouter";
import { Loaded } from "../design/feedback";
import { SearchBox } from "../design/fields";
import { titled } from "../i18n/format";
import { messages } from "../i18n/messages";
import { words } from "../i18n/vocabulary";
import { RunState } from "../runs/RunTable";
import { useMembers } from "../team/minds";
import { cursorOf } from "../wire/host";
import { usePages } from "../wire/readings";
import type { Conversation } from "../wire/schema";

const t = messages({
  chats: ["Chats", "对话列表"],
  search: ["Search chats", "搜索对话"],
  none: ["Your chats will be listed here.", "你的对话会显示在这里。"],
  noMatch: ["No chat has those words.", "没有包含这些词的对话。"],
  pinned: ["Pinned", "已置顶"],
  week: ["Last 7 days", "最近 7 天"],
  earlier: ["Earlier", "更早"],
});

const DAY = 86_400_000;

function groupOf({ pinned, latest }: Conversation): string {
  const age = new Date().setHours(0, 0, 0, 0) - latest.started;
  return pinned ? t.pinned : age <= 0 ? words.today : age <= 7 * DAY ? t.week : t.earlier;
}

export function ChatList(): ReactNode {
  const several = useMembers().length > 1;
  const [typed, setTyped] = useState("");
  const search = useDeferredValue(typed.trim());
  const pages = usePages((before) => ({ conversations: { before, search } }), cursorOf, "searched");
  // A search finds a chat again on a later page, by an earlier message.
  const all = [
    ...new Map(pages.data?.flatMap((page) => page.conversations).map((it) => [it.id, it])).values(),
  ];
  return (
    <section className="chats" aria-label={t.chats}>
      <SearchBox label={t.search} value={typed} onValue={setTyped} />
      <div>
        <Loaded reading={pages}>
          {all.length === 0 && <p className="muted small">{search ? t.noMatch : t.none}</p>}
          {all.map((chat, index) => (
            <Fragment key={chat.id}>
              {!search && (index === 0 || groupOf(chat) !== groupOf(all[index - 1]!)) && (
                <p className="muted small">{groupOf(chat)}</p>
              )}
              <ChatLink {...chat} several={several} />
            </Fragment>
          ))}
        </Loaded>
      </div>
    </section>
  );
}

function ChatLink({
  id,
  title,
  pinned,
  excerpt,
  latest,
  several,
}: Conversation & { several: boolean }): ReactNode {
  const [[path], href] = [useLocation(), `/chat/${id}`];
  const notable = !latest.completion || latest.completion === "failed";
  return (
    <Link className="conversation" href={href} aria-current={path === href ? "page" : undefined}>
      <span className="row">
        <span className="clip grow">{titled(title)}</span>
        {pinned && <Pin />}
      </span>
      {excerpt && excerpt !== title && <span className="muted small clamp">{excerpt}</span>}
      <span className="row muted small">
        {several && <span className="clip">{latest.name}</span>}
        {notable && <RunState run={latest} />}
      </span>
    </Link>
  );
}
