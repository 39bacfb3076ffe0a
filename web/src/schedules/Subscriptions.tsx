import { Plus } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { ConfirmButton } from "../design/commands";
import { Choice, TextField } from "../design/fields";
import { FormButton } from "../design/forms";
import { messages } from "../i18n/messages";
import { useReading } from "../wire/readings";
import type { Source } from "../wire/schema";

const t = messages({
  conversation: ["Chat to answer in", "在哪个对话中回复"],
  fresh: ["A new chat", "新对话"],
  subscribe: ["Add a chat", "添加对话"],
  unsubscribe: ["Take out", "移出"],
  unsubscribing: [
    "These events stop waking that chat, also those that are waiting.",
    "这些事件将不再唤醒该对话，正在等待的事件也一样。",
  ],
  nobody: ["Nothing: its events are only recorded.", "无：事件只会被记录。"],
  kind: ["Only events of this type", "仅限此类型的事件"],
  matching: ["Only payloads that hold this text", "仅限内容包含此文本的事件"],
  unnamed: ["Its own chat", "它自己的对话"],
  ofKind: (kind: string) => [`type ${kind}`, `类型为 ${kind}`],
  holding: (text: string) => [`holding “${text}”`, `包含“${text}”`],
});

/** Their ids and titles. */
function useRecentConversations(): [string, string][] {
  return useReading({ conversations: {} }).data?.conversations.map(({ id, title }) => [id, title]) ?? [];
}

export function ConversationField({ onChange }: { onChange?(conversation: string): void }): ReactNode {
  const choices = [["", t.fresh] as const, ...useRecentConversations()];
  return <Choice label={t.conversation} name="conversation" choices={choices} onChange={onChange} />;
}

export function Subscriptions({ source }: { source: Source }): ReactNode {
  const recent = new Map(useRecentConversations());
  return (
    <>
      {source.subscriptions.length === 0 && <p>{t.nobody}</p>}
      {source.subscriptions.map(({ id, conversation, kind, matching }) => (
        <div key={id} className="row">
          <p>
            <Link href={`/chat/${conversation}`}>{recent.get(conversation) ?? t.unnamed}</Link>
            <span className="muted">
              {kind && ` · ${t.ofKind(kind)}`}
              {matching && ` · ${t.holding(matching)}`}
            </span>
          </p>
          <ConfirmButton
            command={{ unsubscribe: { subscription: id } }}
            label={t.unsubscribe}
            consequence={t.unsubscribing}
          />
        </div>
      ))}
      <FormButton
        icon={Plus}
        className="quiet"
        label={t.subscribe}
        command={(entries) => ({
          subscribe: { source: source.id, ...entries.some("conversation", "kind", "matching") },
        })}
      >
        <ConversationField />
        <TextField label={t.kind} optional name="kind" />
        <TextField label={t.matching} optional name="matching" />
      </FormButton>
    </>
  );
}
