import { useState, type ReactNode } from "react";
import { Link } from "wouter";
import { CommandButton, ConfirmButton } from "../design/commands";
import { DialogButton } from "../design/Dialog";
import { Badge, Callout, When } from "../design/feedback";
import { Choice } from "../design/fields";
import { FormButton } from "../design/forms";
import { badges, Facts, Item, smallPrint } from "../design/lists";
import { messages } from "../i18n/messages";
import { words } from "../i18n/vocabulary";
import { useGuests } from "../memory/audiences";
import { MissingSecrets } from "../setup/MissingSecrets";
import { useAgents } from "../team/minds";
import { variant } from "../wire/host";
import type { Channel, ChannelKind, ChannelsAnswer } from "../wire/schema";
import { ChannelSteps } from "./ChannelSteps";
import { HookAddress, hookLabel } from "./HookAddress";
import { can, kindOf } from "./kinds";
import { AllowButton, PairingCode, UnpairButton, type Code } from "./Pairing";

const t = messages({
  listening: (name: string) => [`Listening as ${name}`, `正以 ${name} 的身份接收`],
  trying: ["It keeps trying.", "正在持续重试。"],
  notify: ["Send notices here", "把通知发到这里"],
  removing: [
    "Its keys and its pairings go with it, and nothing more is sent through it.",
    "它的密钥和配对会一并删除，此后不再通过它发送任何内容。",
  ],
  route: ["Route to another agent", "转给其他智能体"],
  routing: [
    "Its chats go on with that agent, in new conversations.",
    "它的聊天将由该智能体在新的对话中继续。",
  ],
  start: ["Start", "启动"],
  paused: [
    "It neither listens nor sends. It keeps its keys and its pairings.",
    "它既不接收也不发送，密钥和配对仍然保留。",
  ],
  steps: ["Set-up steps", "设置步骤"],
  waiting: (n: number) => [
    n === 1 ? "1 message is stored, and waits." : `${n} messages are stored, and wait.`,
    `${n} 条消息已保存，正在等待处理。`,
  ],
  nobody: [
    "The agent ignores everyone here until an account is paired. Pairing proves that an account is yours, by a code that you send from it.",
    "配对之前，智能体不理会这里的任何人。配对就是从某个账号发送配对码，以证明它属于你。",
  ],
});

const states = badges({
  paused: ["Paused", "已暂停", "warn"],
  connecting: ["Connecting", "连接中"],
  sends: ["Sends only", "仅发送"],
  degraded: ["Not connected", "连接异常", "bad"],
  notifies: ["Gets notices", "接收通知", "accent"],
});

function healthOf({ paused, health }: Channel, listens: boolean): ReactNode {
  if (paused) return states.paused;
  if (!health) return listens ? states.connecting : states.sends;
  if ("degraded" in health) return states.degraded;
  return (
    <Badge tone="good">
      <span className="clip">{t.listening(health.listening.name)}</span>
    </Badge>
  );
}

export function ChannelCards(all: ChannelsAnswer): ReactNode {
  return all.channels.map((it) => <ChannelCard key={it.id} channel={it} kind={kindOf(all, it)} />);
}

function ChannelCard({ channel, kind }: { channel: Channel; kind?: ChannelKind }): ReactNode {
  const { name, secrets = {}, settings, notifies, accounts, health, paused, arriving } = channel;
  const listens = can(kind, "listens");
  const guests = useGuests();
  const guestAt = (account: string): string | undefined =>
    guests.find((guest) => guest.accounts.some((own) => own.channel === name && own.account === account))
      ?.name;
  const declared = (kind?.fields ?? []).map(({ name: field, label, form }): [string, ReactNode] => [
    label,
    form === "secret"
      ? secrets[field] && <Link href={`/secrets?name=${secrets[field]}`}>{secrets[field]}</Link>
      : settings[field] && (form === "switch" ? words.yes : settings[field]),
  ]);
  return (
    <Item
      card
      title={name}
      marks={
        <>
          {healthOf(channel, listens)}
          {notifies && states.notifies}
        </>
      }
      notes={smallPrint(paused && t.paused, arriving > 0 && t.waiting(arriving))}
      actions={
        <>
          {!notifies && !paused && (!listens || accounts.some(({ account }) => !guestAt(account))) && (
            <CommandButton
              label={t.notify}
              command={{ set_setting: { key: "notify.channel", value: name } }}
            />
          )}
          <CommandButton
            label={paused ? t.start : words.pause}
            className={paused ? undefined : "quiet"}
            command={{ pause_channel: { name, paused: !paused } }}
          />
          <Routing channel={channel} />
          {kind && (
            <DialogButton className="quiet" label={t.steps}>
              <ChannelSteps kind={kind} />
            </DialogButton>
          )}
          <ConfirmButton
            command={{ remove_channel: { name } }}
            removes={{ channel: name }}
            consequence={t.removing}
          />
        </>
      }
    >
      <MissingSecrets names={Object.values(secrets)} />
      {!paused && health && "degraded" in health && (
        <Callout tone="bad" text={`${health.degraded.reason} ${t.trying}`} remedy={health.degraded.remedy} />
      )}
      <Facts
        rows={{
          [words.kind]: kind?.title ?? channel.kind,
          [words.agent]: channel.agent,
          ...Object.fromEntries(declared),
          [hookLabel]: can(kind, "hook") && <HookAddress channel={name} />,
        }}
      />
      {accounts.map(({ account, name: holder, paired }) => (
        <Item
          key={account}
          title={<bdi>{holder}</bdi>}
          notes={smallPrint(`${account} · ${guestAt(account) ?? words.person}`, <When t={paired} />)}
          actions={<UnpairButton channel={name} account={account} />}
        />
      ))}
      {listens && accounts.length === 0 && <p className="small">{t.nobody}</p>}
      {/* A new account has used the code up. */}
      {listens && <Pairing key={accounts.length} channel={channel} kind={kind} />}
    </Item>
  );
}

function Routing({ channel: { name, agent } }: { channel: Channel }): ReactNode {
  const others = useAgents().flatMap(([, other]) => (other === agent ? [] : other));
  return (
    others.length > 0 && (
      <FormButton
        className="quiet"
        label={t.route}
        command={(entries) => ({ route_channel: { name, agent: entries.text("agent") } })}
      >
        <Choice label={words.agent} hint={t.routing} name="agent" choices={others} />
      </FormButton>
    )
  );
}

/** A paused channel would not hear a code. */
function Pairing({ channel: { name, paused }, kind }: { channel: Channel; kind?: ChannelKind }): ReactNode {
  const [pairing, setPairing] = useState<Code>();
  return (
    <>
      {pairing && !paused && <PairingCode code={pairing} kind={kind} />}
      <div className="row wrap">
        {!paused && (
          <CommandButton
            label={words.pair}
            command={{ pair_channel: { name } }}
            onDone={(answer) => setPairing(variant(answer, "pairing"))}
          />
        )}
        <AllowButton channel={name} />
      </div>
    </>
  );
}
