import { MessagesSquare, PanelLeft, Plus } from "lucide-react";
import { useState, type ReactNode } from "react";
import { Link, useParams } from "wouter";
import { Empty, Loaded, More, When } from "../design/feedback";
import { CommandButton } from "../design/forms";
import { messages } from "../i18n/messages";
import { titles } from "../i18n/titles";
import { NoModel } from "../overview/NoModel";
import { RunState } from "../runs/RunTable";
import { usePages, useReading } from "../wire/readings";
import type { ConversationId } from "../wire/schema";
import { Composer } from "./Composer";
import { Exchange } from "./Exchange";
import "./chat.css";

const t = messages({
  conversations: ["Conversations", "对话列表"],
  fresh: ["New chat", "新对话"],
  none: ["Your conversations will be listed here.", "你的对话会显示在这里。"],
  compact: ["Compact", "压缩"],
  missing: ["This conversation has no messages", "这个对话还没有消息"],
  greeting: [(name: string) => `What should ${name} work on?`, (name: string) => `想让 ${name} 做什么？`],
  hint: [
    "You see each tool call as it happens, and can steer or stop at any time.",
    "你会实时看到每次工具调用，并可随时引导或停止。",
  ],
});

const RUNS_AT_ONCE = 15;

export function ChatPage(): ReactNode {
  const { conversation } = useParams<{ conversation?: string }>();
  const [listing, setListing] = useState(false);
  const pages = usePages(
    (before) => ({ conversations: { before } }),
    (page) => page.before,
  );
  const all = pages.data?.flatMap((page) => page.conversations) ?? [];
  const current = all.find(({ id }) => id === conversation);
  const title = conversation ? (current?.title ?? titles.chat) : t.fresh;
  return (
    <div className="chat" data-listing={listing}>
      <title>{`${title} · Abide`}</title>
      <nav aria-label={t.conversations}>
        <Link className="button" href="/chat" onClick={() => setListing(false)}>
          <Plus />
          {t.fresh}
        </Link>
        <Loaded reading={pages}>
          {() =>
            all.length === 0 ? (
              <p className="muted small padded">{t.none}</p>
            ) : (
              all.map(({ id, title, latest }) => (
                <Link
                  key={id}
                  className="conversation"
                  href={`/chat/${id}`}
                  aria-current={id === conversation ? "page" : undefined}
                  onClick={() => setListing(false)}
                >
                  <span className="clip">{title}</span>
                  <span className="row muted small">
                    <When t={latest.ended ?? latest.started} />
                    {latest.completion !== "done" && <RunState run={latest} />}
                  </span>
                </Link>
              ))
            )
          }
        </Loaded>
        <More pages={pages} />
      </nav>
      <header className="row">
        <button
          className="quiet list-toggle"
          aria-label={t.conversations}
          aria-expanded={listing}
          onClick={() => setListing(!listing)}
        >
          <PanelLeft />
        </button>
        <h1 className="clip grow">{title}</h1>
        {current?.latest.completion && (
          <CommandButton className="quiet" command={{ compact: { conversation: current.id } }}>
            {t.compact}
          </CommandButton>
        )}
      </header>
      {conversation ? <Thread key={conversation} conversation={conversation} /> : <Fresh />}
    </div>
  );
}

function Fresh(): ReactNode {
  const status = useReading("status").data;
  return (
    <section>
      <div className="thread fresh">
        {status && (
          <div className="stack">
            <Empty icon={MessagesSquare} title={t.greeting(status.agent)} hint={t.hint} />
            {!status.model && <NoModel />}
          </div>
        )}
      </div>
      <Composer />
    </section>
  );
}

function Thread({ conversation }: { conversation: ConversationId }): ReactNode {
  const pages = usePages(
    (before) => ({ runs: { conversation, before, limit: RUNS_AT_ONCE } }),
    (page) => page.before,
  );
  const runs = pages.data?.flatMap((page) => page.runs).reverse() ?? [];
  return (
    <section>
      <div className="thread">
        <div className="stack" role="log">
          <More pages={pages} />
          <Loaded reading={pages}>
            {() =>
              runs.length ? (
                runs.map((run) => <Exchange key={run.run} run={run} />)
              ) : (
                <Empty icon={MessagesSquare} title={t.missing} />
              )
            }
          </Loaded>
        </div>
      </div>
      <Composer conversation={conversation} active={runs.findLast((run) => !run.completion)} />
    </section>
  );
}
