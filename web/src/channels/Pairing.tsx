import type { ReactNode } from "react";
import { CopyButton } from "../design/buttons";
import { ConfirmButton } from "../design/commands";
import { Callout } from "../design/feedback";
import { TextField } from "../design/fields";
import { FormButton } from "../design/forms";
import { moment } from "../i18n/format";
import { messages } from "../i18n/messages";
import { words } from "../i18n/vocabulary";
import type { ChannelKind } from "../wire/schema";
import { can } from "./kinds";

const t = messages({
  yours: (at: string) => [
    `Send this to the agent in a private chat by ${at}. It works once, and whoever sends it speaks as you.`,
    `请在 ${at} 之前通过私聊把这条消息发给智能体。它只能使用一次，发送者将以你的身份说话。`,
  ],
  theirs: (at: string, name: string) => [
    `Have ${name} send this to the agent in a private chat by ${at}. It works once, and whoever sends it speaks as ${name}.`,
    `请让 ${name} 在 ${at} 之前通过私聊把这条消息发给智能体。它只能使用一次，发送者将以 ${name} 的身份说话。`,
  ],
  hook: [
    "It arrives only once the service has been given the hook address.",
    "只有在服务中填好回调地址之后，它才能送达。",
  ],
  allow: ["Allow an account by its id", "按 ID 允许账号"],
  account: ["Account id", "账号 ID"],
  accountHint: [
    "The service's own id for the account. No code proves it, so check it well.",
    "该服务为账号分配的 ID。没有配对码为它作证，请仔细核对。",
  ],
  whose: ["Whose it is", "账号属于谁"],
  whoseHint: [
    "A guest's name. With none, the account speaks as you, with all your rights.",
    "访客的名字。留空则该账号以你的身份说话，并拥有你的全部权限。",
  ],
  unpair: ["Unpair", "取消配对"],
  unpairing: [
    "That account becomes a stranger again, and gets no more messages.",
    "该账号将重新成为陌生人，也不会再收到消息。",
  ],
});

export interface Code {
  message: string;
  until: number;
}

type Coded = { code: Code; kind?: ChannelKind; person?: string };

/** With no person, the code is the owner's. */
export function PairingCode({ code: { message, until }, kind, person }: Coded): ReactNode {
  const how = person ? t.theirs(moment(until), person) : t.yours(moment(until));
  const note = can(kind, "hook") ? `${how} ${t.hook}` : how;
  return (
    <Callout tone="accent" note={note} action={<CopyButton text={message} />}>
      <code role="status">{message}</code>
    </Callout>
  );
}

export function AllowButton({ channel }: { channel: string }): ReactNode {
  return (
    <FormButton
      className="quiet"
      label={t.allow}
      submit={words.allow}
      // A name of spaces is sent as it is, since no name would make an owner.
      command={(entries) => {
        const [account, person] = [entries.text("account"), entries.exact("person") || null];
        return { allow_account: { name: channel, account, person } };
      }}
    >
      <TextField label={t.account} hint={t.accountHint} name="account" autoComplete="off" />
      <TextField label={t.whose} hint={t.whoseHint} optional name="person" />
    </FormButton>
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
