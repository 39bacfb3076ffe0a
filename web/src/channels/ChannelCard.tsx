import { useState, type ReactNode } from "react";
import { Link } from "wouter";
import { DialogButton } from "../design/Dialog";
import { Badge, Callout, When } from "../design/feedback";
import { RemedyAction } from "../design/Remedy";
import { Choice, FormButton } from "../design/fields";
import { CommandButton, ConfirmButton } from "../design/forms";
import { Facts, Item, smallPrint } from "../design/lists";
import { messages } from "../i18n/messages";
import { words } from "../i18n/vocabulary";
import { MissingSecrets } from "../setup/MissingSecrets";
import { variant } from "../wire/host";
import { useReading } from "../wire/readings";
import type { Channel, ChannelKind } from "../wire/schema";
import { ChannelSteps } from "./ChannelSteps";
import { HookAddress, hookLabel } from "./HookAddress";
import { can } from "./kinds";
import { AllowButton, PairingCode, UnpairButton, type Code } from "./Pairing";

const t = messages({
  listening: (name: string) => [`Listening as ${name}`, `正以 ${name} 的身份接收`],
  trying: ["It keeps trying.", "正在持续重试。"],
  connecting: ["Connecting", "连接中"],
  sends: ["Sends only", "仅发送"],
  notifies: ["Gets notices", "接收通知"],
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
  degraded: ["Not connected", "连接异常"],
  nobody: [
    "The agent ignores everyone here until an account is paired. Pairing proves that an account is yours, by a code that you send from it.",
    "配对之前，智能体不理会这里的任何人。配对就是从某个账号发送配对码，以证明它属于你。",
  ],
});

export function ChannelCard({ channel, kind }: { channel: Channel; kind?: ChannelKind }): ReactNode {
  const { name, secrets = {}, settings, notifies, accounts, health, paused, arriving } = channel;
  const listens = can(kind, "listens");
  const guests = useReading("people").data?.people.filter(({ id }) => id);
  const guestAt = (account: string): string | undefined =>
    guests?.find((guest) => guest.accounts.some((own) => own.channel === name && own.account === account))
      ?.name;
  const declared = (kind?.fields ?? []).map(({ name: field, label, form }): [string, ReactNode] => [
    label,
    form === "secret"
      ? secrets[field] && <Link href={`/secrets?name=${secrets[field]}`}>{secrets[field]}</Link>
      : settings[field] && (form === "switch" ? words.yes : settings[field]),
  ]);
  return (
    <section className="card padded stack" aria-label={name}>
      <div className="row wrap">
        <div className="lead row wrap">
          <h2>{name}</h2>
          {paused ? (
            <Badge tone="warn">{words.paused}</Badge>
          ) : !health ? (
            <Badge>{listens ? t.connecting : t.sends}</Badge>
          ) : "listening" in health ? (
            <Badge tone="good">
              <span className="clip">{t.listening(health.listening.name)}</span>
            </Badge>
          ) : (
            <Badge tone="bad">{t.degraded}</Badge>
          )}
          {notifies && <Badge tone="accent">{t.notifies}</Badge>}
        </div>
        {!notifies && !paused && (!listens || accounts.some(({ account }) => !guestAt(account))) && (
          <CommandButton command={{ set_setting: { key: "notify.channel", value: name } }}>
            {t.notify}
          </CommandButton>
        )}
        <CommandButton
          className={paused ? undefined : "quiet"}
          command={{ pause_channel: { name, paused: !paused } }}
        >
          {paused ? t.start : words.pause}
        </CommandButton>
        <Routing channel={channel} />
        {kind && (
          <DialogButton className="quiet" label={t.steps}>
            {() => <ChannelSteps kind={kind} />}
          </DialogButton>
        )}
        <ConfirmButton
          command={{ remove_channel: { name } }}
          removes={{ channel: name }}
          consequence={t.removing}
        />
      </div>
      {paused && <p className="muted small">{t.paused}</p>}
      {arriving > 0 && <p className="muted small">{t.waiting(arriving)}</p>}
      <MissingSecrets names={Object.values(secrets)} />
      {!paused && health && "degraded" in health && (
        <Callout tone="bad">
          {`${health.degraded.reason} ${t.trying}`}
          <RemedyAction remedy={health.degraded.remedy} />
        </Callout>
      )}
      <div className="declared">
        <Facts
          rows={{
            [words.kind]: kind?.title ?? channel.kind,
            [words.agent]: channel.agent,
            ...Object.fromEntries(declared),
            [hookLabel]: can(kind, "hook") && <HookAddress channel={name} />,
          }}
        />
      </div>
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
    </section>
  );
}

function Routing({ channel: { name, agent } }: { channel: Channel }): ReactNode {
  const others = useReading("agents")
    .data?.agents.map((it) => it.name)
    .filter((it) => it !== agent);
  return (
    !!others?.length && (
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
            command={{ pair_channel: { name } }}
            onDone={(answer) => setPairing(variant(answer, "pairing"))}
          >
            {words.pair}
          </CommandButton>
        )}
        <AllowButton channel={name} />
      </div>
    </>
  );
}
