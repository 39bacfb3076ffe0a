import { useState, type ReactNode } from "react";
import { CopyButton } from "../design/buttons";
import { ConfirmButton } from "../design/commands";
import { AddButton, Dialog } from "../design/Dialog";
import { EditButton } from "../design/Editing";
import { Callout, When } from "../design/feedback";
import { Check, Choice, TextField } from "../design/fields";
import { CommandForm, FormButton } from "../design/forms";
import { Page, Table } from "../design/layout";
import { Fold, Item, List, smallPrint } from "../design/lists";
import { moment } from "../i18n/format";
import { messages } from "../i18n/messages";
import { titles } from "../i18n/titles";
import { words } from "../i18n/vocabulary";
import { toRun } from "../runs/RunLink";
import { useLinked } from "../setup/linked";
import { Tokens } from "../setup/Tokens";
import { useAddress } from "../shell/address";
import { variant } from "../wire/host";
import { useReading, useSnapshot } from "../wire/readings";
import { unlessTaken } from "../wire/revisions";
import type { Secret, SecretUse } from "../wire/schema";
import { Grants } from "./GrantsPage";
import { scopeOf, useScopes } from "./scopes";
import { SECRET_INPUT } from "./SecretEntryPage";

const t = messages({
  add: ["New secret", "新建密钥"],
  replace: ["Replace", "替换"],
  makeLink: ["Make the link", "生成链接"],
  receiver: ["Given to", "使用方"],
  target: ["Sent to", "目标"],
  until: (at: string) => [`It works once, until ${at}.`, `只能使用一次，有效期至 ${at}。`],
  revoking: (name: string) => [
    `The value of ${name} is deleted, with every grant that names it.`,
    `${name} 的值以及所有涉及它的授权都会被删除。`,
  ],
  about: [
    "Keys and passwords. They are stored encrypted, and never shown again: not here, and not to a model.",
    "各种密钥和密码。加密存储且不再显示：这里看不到，模型也看不到。",
  ],
  empty: ["No secrets yet. Add one, and then allow its use.", "还没有密钥。添加之后再允许使用它。"],
  link: ["Have it entered at a one-time link, which needs no sign-in", "通过一次性链接输入，无需登录"],
  signIn: (to: string) => [`Your sign-in at ${to}`, `你在 ${to} 的登录`],
  model: (name: string) => [`The key of the model ${name}`, `模型 ${name} 的密钥`],
  channel: (name: string) => [`For the chat service ${name}`, `用于聊天服务 ${name}`],
  allowing: (name: string) => [`Allow the use of ${name}`, `允许使用 ${name}`],
  where: ["Where", "用途"],
  site: ["Site", "站点"],
  for: ["For", "授予"],
  secret_proxy: [
    "The host puts it in the headers of requests to that site alone. The agent never has the value.",
    "宿主只会把它放入发往该站点的请求头，智能体拿不到它的值。",
  ],
  secret_release: [
    "A command that asks for it gets the value itself, and could keep it or send it on.",
    "索取它的命令会得到值本身，可能保留或转发它。",
  ],
});

const uses = messages({
  secret_proxy: ["In requests to one site", "用于发往某个站点的请求"],
  secret_release: ["In commands", "用于命令"],
});

export default function SecretsPage(): ReactNode {
  const wanted = useAddress().get("name");
  const reading = useReading("secrets");
  const add = (
    <AddButton label={t.add}>
      <SecretForm />
    </AddButton>
  );
  return (
    <Page title={titles.secrets} about={t.about} actions={add} reading={reading}>
      <List empty={t.empty}>
        {reading.data?.secrets.map((it) => (
          <Row key={it.id} {...it} />
        ))}
      </List>
      <Tokens />
      {!!reading.data?.uses.length && <Uses rows={reading.data.uses} />}
      {wanted && <Wanted key={wanted} name={wanted} />}
    </Page>
  );
}

/** A link to a secret that is not there opens the form for it. */
function Wanted({ name }: { name: string }): ReactNode {
  const [open, setOpen] = useState(true);
  const known = useSnapshot({ revision: { thing: { secret: name } } }).data;
  if (!open || !known || known.revision) return null;
  return (
    <Dialog title={t.add} onClose={() => setOpen(false)}>
      <SecretForm name={name} />
    </Dialog>
  );
}

function Row({ name, set, login }: Secret): ReactNode {
  const models = useReading("models").data?.models.filter(({ secret }) => secret === name) ?? [];
  const channel = useReading("channels").data?.channels.find((it) =>
    Object.values(it.secrets ?? {}).includes(name),
  );
  const users = [...models.map((it) => t.model(it.name)), channel && t.channel(channel.name)];
  const thing = { secret: name };
  return (
    <Item
      {...useLinked("name", name)}
      title={name}
      notes={smallPrint(login && t.signIn(Object.values(login)[0]!), ...users, <When t={set} />)}
      actions={
        <>
          {!login && <Allow name={name} />}
          <EditButton label={t.replace} thing={thing}>
            <SecretForm name={name} replaces />
          </EditButton>
          <ConfirmButton
            command={{ revoke_secret: { name } }}
            removes={thing}
            label={words.revoke}
            consequence={t.revoking(name)}
          />
        </>
      }
    >
      <Grants where={({ right, object }) => right in uses && object.split("@")[0] === name} />
    </Item>
  );
}

/** People paste a site as its name alone, or with a path. */
function originOf(typed: string): string {
  return (typed.includes("://") ? typed : `https://${typed}`).replace(/(:\/\/[^/?#]*).*/, "$1");
}

function Allow({ name }: { name: string }): ReactNode {
  const [right, setRight] = useState<keyof typeof uses>("secret_proxy");
  return (
    <FormButton
      label={words.allow}
      title={t.allowing(name)}
      submit={words.allow}
      command={(entries) => {
        const object = right === "secret_proxy" ? `${name}@${originOf(entries.text("site"))}` : name;
        const holder = scopeOf(entries.text("holder"));
        return { grant: { terms: { holder, right, object, mode: "allow", when_marked: false } } };
      }}
    >
      <Choice label={t.where} hint={t[right]} choices={uses} value={right} onChange={setRight} />
      {right === "secret_proxy" && <TextField label={t.site} name="site" placeholder="api.github.com" />}
      <Choice label={t.for} name="holder" choices={useScopes()} />
    </FormButton>
  );
}

function EntryLink({ url, until }: { url: string; until: number }): ReactNode {
  return (
    <Callout tone="accent" note={t.until(moment(until))} action={<CopyButton text={url} />}>
      <pre>{url}</pre>
    </Callout>
  );
}

function SecretForm({ name, replaces }: { name?: string; replaces?: boolean }): ReactNode {
  const [byLink, setByLink] = useState(false);
  return (
    <CommandForm
      submit={byLink ? t.makeLink : words.save}
      result={(answer) => byLink && <EntryLink {...variant(answer, "link")!} />}
      command={(entries) => {
        const [secret, value] = [entries.text("name"), entries.text("value")];
        const command = byLink ? { secret_link: { name: secret } } : { set_secret: { name: secret, value } };
        return replaces ? command : unlessTaken({ secret }, command);
      }}
    >
      <TextField
        label={words.name}
        name="name"
        autoComplete="off"
        defaultValue={name}
        readOnly={!!name}
        placeholder="GITHUB_TOKEN"
      />
      {!byLink && <TextField label={words.value} {...SECRET_INPUT} />}
      <Check label={t.link} checked={byLink} onValue={setByLink} />
    </CommandForm>
  );
}

function Uses({ rows }: { rows: SecretUse[] }): ReactNode {
  return (
    <Fold title={words.uses}>
      <Table
        rows={rows}
        id={(use) => use.at}
        columns={[
          { title: words.name, cell: (use) => <code>{use.name}</code> },
          { title: t.target, kind: "main", cell: (use) => use.target },
          { title: t.receiver, kind: "extra", cell: (use) => use.receiver },
          { title: words.run, cell: ({ run }) => toRun(run) },
          { title: words.time, kind: "end", cell: (use) => <When t={use.t} /> },
        ]}
      />
    </Fold>
  );
}
