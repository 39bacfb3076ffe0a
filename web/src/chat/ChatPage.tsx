import { MessagesSquare, SquarePen, Volume2, VolumeOff } from "lucide-react";
import { useEffect, useState, type ReactNode } from "react";
import { Link, useLocation, useParams } from "wouter";
import { Empty, Problem } from "../design/feedback";
import { Unready } from "../growth/Unready";
import { titled } from "../i18n/format";
import { messages } from "../i18n/messages";
import { titles } from "../i18n/titles";
import { Receipt } from "../memory/Forget";
import { useAddress } from "../shell/address";
import { MindOptions, memberOf, useMembers, type Member } from "../team/minds";
import { useCommand, useReading } from "../wire/readings";
import type { ConversationId, RunId } from "../wire/schema";
import { ChatMenu } from "./ChatMenu";
import { Composer } from "./Composer";
import { NoModel } from "./NoModel";
import { Thread } from "./Thread";
import { dropUnsent } from "./unsent";
import "./chat.css";

const t = messages({
  fresh: ["New chat", "新对话"],
  to: ["Talk to", "对话对象"],
  model: ["Model for this chat", "此对话使用的模型"],
  aloud: ["Speak replies", "朗读回复"],
  greeting: (name: string) => [`What should ${name} work on?`, `想让 ${name} 做什么？`],
  hint: [
    "It can work with your files, look things up, remember, and remind you. You see each step, and can stop it at any time.",
    "它可以处理你的文件、查找资料、记住事情并提醒你。每一步你都能看到，也可以随时停止。",
  ],
});

const ALOUD = "abide.aloud";

export function ChatPage(): ReactNode {
  const { conversation } = useParams<{ conversation?: string }>();
  const [aloud, setAloud] = useState(localStorage.getItem(ALOUD) === "true");
  const [awaited, setAwaited] = useState<RunId>();
  const expect = (run?: RunId): void => setAwaited(aloud ? run : undefined);
  const speaker = (
    <button
      className="quiet"
      aria-label={t.aloud}
      title={t.aloud}
      aria-pressed={aloud}
      onClick={() => {
        localStorage.setItem(ALOUD, String(!aloud));
        setAloud(!aloud);
        setAwaited(undefined);
      }}
    >
      {aloud ? <Volume2 /> : <VolumeOff />}
    </button>
  );
  return (
    <div className="chat">
      {conversation ? (
        <Begun key={conversation} id={conversation} speaker={speaker} awaited={awaited} onAwait={expect} />
      ) : (
        <Fresh speaker={speaker} onSent={expect} />
      )}
    </div>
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

function ModelChoice({
  member,
  model,
  onChange,
}: {
  member?: Member;
  model?: string | null;
  onChange(name: string): void;
}): ReactNode {
  const models = useReading("models").data?.models ?? [];
  return (
    models.length > 0 && (
      <select
        aria-label={t.model}
        title={t.model}
        value={model === member?.model ? "" : (model ?? "")}
        onChange={({ target }) => onChange(target.value)}
      >
        <option value="">{member?.model ?? t.model}</option>
        {models.map(({ name }) => name !== member?.model && <option key={name}>{name}</option>)}
      </select>
    )
  );
}

function Fresh({ speaker, onSent }: { speaker: ReactNode; onSent(run: RunId): void }): ReactNode {
  const address = useAddress();
  const [, navigate] = useLocation();
  const members = useMembers();
  const member = members.find(({ key }) => key === address.get("to")) ?? members[0];
  const model = address.get("model");
  return (
    <>
      <Header title={t.fresh}>
        <ModelChoice member={member} model={model} onChange={(name) => address.replace({ model: name })} />
        {speaker}
      </Header>
      <div className="thread fresh">
        {member && (
          <div className="stack">
            <Receipt />
            <Empty icon={MessagesSquare} title={t.greeting(member.address)} hint={t.hint}>
              {members.length > 1 && (
                <select
                  aria-label={t.to}
                  value={member.key}
                  onChange={({ target }) => address.replace({ to: target.value })}
                >
                  <MindOptions />
                </select>
              )}
            </Empty>
            {!member.model && !model && <NoModel />}
            {!member.agent.ready && <Unready agent={member.agent} />}
          </div>
        )}
      </div>
      <Composer
        member={member}
        model={model}
        onSent={(run, conversation) => {
          onSent(run);
          navigate(`/chat/${conversation}`);
        }}
      />
    </>
  );
}

function Begun({
  id,
  speaker,
  awaited,
  onAwait,
}: {
  id: ConversationId;
  speaker: ReactNode;
  awaited?: RunId;
  onAwait(run?: RunId): void;
}): ReactNode {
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
        {speaker}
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
        <Thread conversation={id} model={chat?.model} awaited={awaited} onAwait={onAwait}>
          <Problem error={choosing.error} />
        </Thread>
      )}
    </>
  );
}
