import type { ReactNode } from "react";
import { AddButton } from "../design/Dialog";
import { Callout } from "../design/feedback";
import { Choice, TextField } from "../design/fields";
import { CommandForm } from "../design/forms";
import { Item, List, smallPrint } from "../design/lists";
import { messages } from "../i18n/messages";
import { words } from "../i18n/vocabulary";
import { Grants, NewGrant } from "../limits/GrantsPage";
import { sameScope } from "../limits/scopes";
import { ForgetButton, Receipt } from "../memory/Forget";
import { variant } from "../wire/host";
import { useReading } from "../wire/readings";
import type { ChannelsAnswer, Person } from "../wire/schema";
import { can, kindOf } from "./kinds";
import { PairingCode } from "./Pairing";

const t = messages({
  add: ["Add a person", "添加成员"],
  code: ["Make a code", "生成配对码"],
  forgetting: (name: string) => [
    `${name} is erased, with their conversations, what they said in groups, their private memories and materials, their accounts and their grants.`,
    `将清除 ${name}，连同其对话、在群组中的发言、私有记忆和资料、账号以及授权。`,
  ],
  title: ["Guests", "访客"],
  about: [
    "Other people who may talk to the agent. What each tells it is kept from the others. They may only talk and be remembered, unless you grant more.",
    "可以与智能体对话的其他人。每个人告诉它的事不会透露给别人。除非你另行授权，他们只能对话和留下记忆。",
  ],
  none: ["Nobody but you.", "只有你自己。"],
  channel: ["Chat service", "聊天服务"],
  noChannel: [
    "A person is known by an account on a chat service. Add or start one first.",
    "访客通过聊天服务上的账号来识别。请先添加或启动一个聊天服务。",
  ],
  memories: (n: number) => [`Private memories: ${n}`, `私有记忆：${n}`],
});

export function People({ all }: { all: ChannelsAnswer }): ReactNode {
  const add = (
    <AddButton quiet label={t.add}>
      <PairForm all={all} />
    </AddButton>
  );
  return (
    <>
      <Receipt />
      <List title={t.title} about={t.about} empty={t.none} actions={add} reading={useReading("people")}>
        {({ people }) => people.map((it) => it.id && <Guest key={it.id} id={it.id} person={it} all={all} />)}
      </List>
    </>
  );
}

function Guest({ id, person, all }: { id: string; person: Person; all: ChannelsAnswer }): ReactNode {
  const { name, accounts, memories } = person;
  return (
    <Item
      title={name}
      notes={smallPrint(...accounts.map((it) => `${it.name} · ${it.channel}`), t.memories(memories))}
      actions={
        <>
          <AddButton quiet label={words.pair}>
            <PairForm all={all} person={person} />
          </AddButton>
          <NewGrant holder={{ person: id }} />
          <ForgetButton id={id} consequence={t.forgetting(name)} after="/channels" />
        </>
      }
    >
      <Grants where={({ holder }) => sameScope(holder, { person: id })} />
    </Item>
  );
}

/** With no person, it asks for the name of a new one. */
function PairForm({ all, person }: { all: ChannelsAnswer; person?: Person }): ReactNode {
  const listening = all.channels.filter((it) => !it.paused && can(kindOf(all, it), "listens"));
  if (listening.length === 0) return <Callout>{t.noChannel}</Callout>;
  return (
    <CommandForm
      submit={t.code}
      result={(answer, entries) => {
        const channel = listening.find((it) => it.name === entries.text("channel"))!;
        const name = person?.name ?? entries.text("name");
        return <PairingCode code={variant(answer, "pairing")!} kind={kindOf(all, channel)} person={name} />;
      }}
      // A blank name is sent as it is, since a code for nobody would make an owner.
      command={(entries) => ({
        pair_channel: { name: entries.text("channel"), person: person?.id ?? entries.exact("name") },
      })}
    >
      {!person && <TextField label={words.name} name="name" />}
      <Choice label={t.channel} name="channel" choices={listening.map((it) => it.name)} />
    </CommandForm>
  );
}
