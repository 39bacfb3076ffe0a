import type { ReactNode } from "react";
import { Callout } from "../design/feedback";
import { ConfirmButton, CopyButton } from "../design/forms";
import { moment } from "../i18n/format";
import { messages } from "../i18n/messages";

const t = messages({
  yours: [
    (at: string) => `Send this to the bot by ${at}. It works once, and whoever sends it speaks as you.`,
    (at: string) => `请在 ${at} 之前把这条消息发给机器人。它只能使用一次，发送者将以你的身份说话。`,
  ],
  theirs: [
    (at: string, name: string) =>
      `Have ${name} send this to the bot by ${at}. It works once, and whoever sends it speaks as ${name}.`,
    (at: string, name: string) =>
      `请让 ${name} 在 ${at} 之前把这条消息发给机器人。它只能使用一次，发送者将以 ${name} 的身份说话。`,
  ],
  unpair: ["Unpair", "取消配对"],
  unpairing: [
    "That account becomes a stranger again, and gets no more messages.",
    "该账号将重新成为陌生人，也不会再收到消息。",
  ],
});

export interface Code {
  code: string;
  until: number;
}

/** With no person, the code is the owner's. */
export function PairingCode({ code: { code, until }, person }: { code: Code; person?: string }): ReactNode {
  const message = `/start ${code}`;
  return (
    <Callout tone="accent" action={<CopyButton text={message} />}>
      <code role="status">{message}</code>
      <p className="muted small">{person ? t.theirs(moment(until), person) : t.yours(moment(until))}</p>
    </Callout>
  );
}

export function UnpairButton({ channel, account }: { channel: string; account: string }): ReactNode {
  return (
    <ConfirmButton
      command={{ unpair: { name: channel, account } }}
      label={t.unpair}
      consequence={t.unpairing}
    />
  );
}
