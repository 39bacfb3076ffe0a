import { MessagesSquare, SquarePen } from "lucide-react";
import { useEffect, type ReactNode } from "react";
import { Link, useLocation, useParams } from "wouter";
import { Empty, Problem } from "../design/feedback";
import { Picker } from "../design/fields";
import { Unready } from "../growth/Unready";
import { titled } from "../i18n/format";
import { messages } from "../i18n/messages";
import { titles } from "../i18n/titles";
import { Receipt } from "../memory/Forget";
import { useAddress } from "../shell/address";
import { memberOf, useMembers, type Member } from "../team/minds";
import { AloudButton, awaitReply } from "../voice/aloud";
import { useCommand, useReading } from "../wire/readings";
import type { ConversationId } from "../wire/schema";
import { ChatMenu } from "./ChatMenu";
import { Composer } from "./Composer";
import { Thread } from "./Thread";
import { dropUnsent } from "./unsent";
import "./chat.css";

const t = messages({
  fresh: ["New chat", "新对话"],
  to: ["Talk to", "对话对象"],
  model: ["Model for this chat", "此对话使用的模型"],
  greeting: (name: string) => [`What should ${name} work on?`, `想让 ${name} 做什么？`],
  hint: [
    "It can work with your files, look things up, remember, and remind you. You see each step, and can stop it at any time.",
    "它可以处理你的文件、查找资料、记住事情并提醒你。每一步你都能看到，也可以随时停止。",
  ],
});

export function ChatPage(): ReactNode {
  const { conversation } = useParams<{ conversation?: string }>();
  useEffect(() => awaitReply, []);
  return (
    <div className="chat">{conversation ? <Begun key={conversation} id={conversation} /> : <Fresh />}</div>
  );
}

function Header({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <header className="row">
      <title>{`${title} · Abide`}</title>
      <h1 className="clip grow">{title}</h1>
      {children}
    </header>
  );
}

type Chosen = { member?: Member; model?: string | null; onChange(name: string): void };

function ModelChoice({ member, model, onChange }: Chosen): ReactNode {
  const names = useReading("models").data?.models.map(({ name }) => name) ?? [];
  const choices = [
    ["", member?.model ?? t.model] as const,
    ...names.filter((name) => name !== member?.model),
  ];
  const value = model === member?.model ? "" : (model ?? "");
  return (
    names.length > 0 && (
      <Picker aria-label={t.model} title={t.model} choices={choices} value={value} onChange={onChange} />
    )
  );
}

function Fresh(): ReactNode {
  const address = useAddress();
  const [, navigate] = useLocation();
  const members = useMembers();
  const member = members.find(({ key }) => key === address.get("to")) ?? members[0];
  const model = address.get("model");
  return (
    <>
      <Header title={t.fresh}>
        <ModelChoice member={member} model={model} onChange={(name) => address.replace({ model: name })} />
        <AloudButton />
      </Header>
      <div className="thread fresh">
        {member && (
          <div className="stack">
            <Receipt />
            <Empty icon={MessagesSquare} title={t.greeting(member.address)} hint={t.hint}>
              {members.length > 1 && (
                <Picker
                  aria-label={t.to}
                  choices={members.map((it) => [it.key, it.address])}
                  value={member.key}
                  onChange={(to) => address.replace({ to })}
                />
              )}
            </Empty>
            <Unready agent={member.agent} model={model ?? member.model} />
          </div>
        )}
      </div>
      <Composer member={member} model={model} onSent={(conversation) => navigate(`/chat/${conversation}`)} />
    </>
  );
}

function Begun({ id }: { id: ConversationId }): ReactNode {
  const reading = useReading({ conversations: { id } });
  const chat = reading.data?.conversations[0];
  const members = useMembers();
  const choosing = useCommand();
  const gone = reading.error?.cause === "E_NOT_FOUND";
  useEffect(() => {
    if (gone) dropUnsent(id);
  }, [gone, id]);
  return (
    <>
      <Header title={titled(chat?.title ?? titles.chat)}>
        {chat && (
          <ModelChoice
            member={memberOf(members, chat.latest)}
            model={chat.model}
            onChange={(name) =>
              choosing.mutate({ set_conversation: { conversation: id, model: name || "default" } })
            }
          />
        )}
        <AloudButton />
        <Link className="button quiet" href="/chat" aria-label={t.fresh} title={t.fresh}>
          <SquarePen />
        </Link>
        {chat && <ChatMenu chat={chat} />}
      </Header>
      {gone ? (
        <div className="thread fresh">
          <div className="stack">
            <Problem error={reading.error} />
          </div>
        </div>
      ) : (
        <Thread conversation={id} model={chat?.model}>
          <Problem error={choosing.error} />
        </Thread>
      )}
    </>
  );
}
