import { useState, type ReactNode } from "react";
import { spelledOut } from "../content/inert";
import { CommandButton, ConfirmButton } from "../design/commands";
import { AddButton, LinkedDialog } from "../design/Dialog";
import { Badge, Callout } from "../design/feedback";
import { Check, Choice, TextField } from "../design/fields";
import { CommandForm } from "../design/forms";
import { Page } from "../design/layout";
import { Fold, Item, Items, List, smallPrint } from "../design/lists";
import { moment } from "../i18n/format";
import { keysOf, messages } from "../i18n/messages";
import { titles } from "../i18n/titles";
import { rights, who, words } from "../i18n/vocabulary";
import { useGuests } from "../memory/audiences";
import { useAddress } from "../shell/address";
import { WithAgent } from "../team/minds";
import { useReading } from "../wire/readings";
import { useAsShown } from "../wire/revisions";
import type { Grant, GrantPreset, GrantsAnswer, Mode, Right, Scope } from "../wire/schema";
import { Environments } from "./Environments";
import { ScopeName, scopeOf, useScopes } from "./scopes";
import "./limits.css";

const t = messages({
  about: [
    "What agents may do without asking you. Choose how much, and then add any exceptions.",
    "智能体无需询问你就能做的事。先选择放权程度，再添加例外。",
  ],
  add: ["New grant", "新建授权"],
  use: ["Use this preset", "使用此预设"],
  again: ["Apply it again", "重新应用"],
  revoked: (what: string) => [`You have revoked: ${what}.`, `你已撤销：${what}。`],
  own: ["Single grants", "单项授权"],
  none: [
    "A grant allows one more thing, such as a website or a folder. “Always allow” on an approval makes one too.",
    "一项授权额外允许一件事，例如某个网站或文件夹。在审批中选择“始终允许”也会生成授权。",
  ],
  given: ["What the preset gives", "预设包含的授权"],
  holder: ["For", "授予"],
  guest: ["Person", "成员"],
  right: ["Right", "权限"],
  object: ["On", "对象"],
  mode: ["Mode", "方式"],
  until: ["Until", "有效期至"],
  purpose: ["Purpose", "用途"],
  objectHint: ["* stands for any.", "* 表示任意。"],
  host: ["Host", "主机"],
  hostHint: [
    "One host, such as pypi.org, *.example.com or 192.168.1.5:8080. With no port, all its ports. * stands for any public host: a private address must be named exactly.",
    "一个主机，例如 pypi.org、*.example.com 或 192.168.1.5:8080。不写端口即全部端口。* 表示任意公网主机，私有地址必须明确写出。",
  ],
  marked: ["Also after reading outside text", "读取外部文本之后同样允许"],
  kept: ["Not passed on to helpers", "不传给助手"],
  only: ["only for", "仅限"],
  revoking: [
    "It stops applying at once, also to calls that are queued.",
    "立即失效，对已排队的调用同样有效。",
  ],
});

const modes: Record<Mode, string> = messages({
  allow: ["Allow", "允许"],
  ask: ["Ask first", "先询问"],
  deny: ["Deny", "拒绝"],
});
const presets: Record<GrantPreset, string> = messages({
  cautious: ["Cautious", "谨慎"],
  standard: ["Standard", "标准"],
  trusting: ["Trusting", "信任"],
});
const meanings: Record<GrantPreset, string> = messages({
  cautious: [
    "Reads the workspace freely, and asks before anything else.",
    "可自由读取工作区，其他操作都先询问。",
  ],
  standard: [
    "Works in the workspace and reads the public web. Asks before it sends anything, or gives a command the network.",
    "可在工作区内工作并读取公开网页。发送数据或让命令联网之前会询问。",
  ],
  trusting: [
    "Asks only after it has read outside text, such as a web page or an email, which may try to mislead it.",
    "只在读取过外部文本（例如网页或邮件，它们可能试图误导它）之后才询问。",
  ],
});

const examples: Partial<Record<Right, string>> = {
  folder_read: "/srv/data",
  folder_write: "/srv/data",
  network: "pypi.org",
  fetch: "https://*.example.com",
  send: "https://api.example.com",
  secret_proxy: "NAME@https://api.example.com",
  secret_release: "NAME",
  mcp: "LABEL",
  retrieval: "NAME",
};

export default function GrantsPage(): ReactNode {
  const reading = useReading("grants");
  const { grants = [], preset: chosen } = reading.data ?? {};
  return (
    <Page title={titles.grants} about={t.about} reading={reading}>
      {reading.data && <Presets {...reading.data} />}
      <List title={t.own} empty={t.none} actions={<NewGrant />}>
        {grantRows(grants.filter(({ preset }) => !preset))}
      </List>
      {chosen && (
        <Fold title={t.given}>
          <Items>{grantRows(grants.filter(({ preset }) => preset))}</Items>
        </Fold>
      )}
      <LinkedDialog by={["right", "object", "holder"]} title={t.add}>
        <GrantForm />
      </LinkedDialog>
      <WithAgent>{(agent) => <Environments agent={agent} />}</WithAgent>
    </Page>
  );
}

function Presets({ preset: chosen, revoked }: GrantsAnswer): ReactNode {
  const asShown = useAsShown("preset");
  return (
    <div className="columns narrow">
      {keysOf(presets).map((preset) => {
        const inUse = preset === chosen;
        const changed = inUse && revoked.length > 0;
        return (
          <Item
            key={preset}
            card
            title={presets[preset]}
            marks={inUse && <Badge tone="accent">{words.inUse}</Badge>}
          >
            <p className="muted grow">{meanings[preset]}</p>
            {changed && (
              <Callout tone="warn">{t.revoked(revoked.map((it) => rights[it]).join(", "))}</Callout>
            )}
            {asShown && (!inUse || changed) && (
              <CommandButton
                label={inUse ? t.again : t.use}
                command={asShown({ apply_preset: { preset } })}
              />
            )}
          </Item>
        );
      })}
    </div>
  );
}

export function NewGrant({ holder }: { holder?: Scope }): ReactNode {
  return (
    <AddButton quiet label={t.add}>
      <GrantForm holder={holder} />
    </AddButton>
  );
}

/** The grants whose terms fit, in a box inside the row of what they concern. */
export function Grants({ where }: { where(terms: Grant["terms"]): boolean }): ReactNode {
  const grants = useReading("grants").data?.grants.filter(({ terms }) => where(terms));
  return !!grants?.length && <div className="card items compact">{grantRows(grants)}</div>;
}

export function grantRows(grants: Grant[] = []): ReactNode {
  return grants.map((grant) => <GrantRow key={grant.id} {...grant} />);
}

function GrantRow({ id, terms, purpose, preset, given_by, given }: Grant): ReactNode {
  // A grant for one file or command holds a digest of it, and has its words as its purpose.
  const digest = /(^|@)only:[0-9a-f]+$/;
  const only = purpose && digest.test(terms.object) && spelledOut(purpose.replace(/^Allowed always: /, ""));
  const object = only ? terms.object.replace(digest, "") : terms.object;
  return (
    <Item
      title={rights[terms.right]}
      marks={
        <>
          {" "}
          {object && object !== "*" && <code>{object}</code>}
          {terms.right === "network" && object === "*" && <span className="muted">{words.anyHost}</span>}
          {only && <code className="prose">{`${t.only} ${only}`}</code>}
        </>
      }
      notes={smallPrint(
        <ScopeName scope={terms.holder} />,
        preset ? presets[preset] : `${who(given_by)}, ${moment(given)}`,
        terms.when_marked && t.marked,
        terms.no_delegates && t.kept,
        terms.until && `${t.until} ${moment(terms.until)}`,
        !only && purpose,
      )}
      actions={
        <>
          <Badge tone={({ allow: "good", ask: "warn", deny: "bad" } as const)[terms.mode]}>
            {modes[terms.mode]}
          </Badge>
          <ConfirmButton
            command={{ revoke_grant: { grant: id } }}
            label={words.revoke}
            consequence={`${rights[terms.right]} (${only || object}): ${t.revoking}`}
          />
        </>
      }
    />
  );
}

/** A link may fill it in, with `?right=&object=&holder=`. */
function GrantForm({ holder }: { holder?: Scope }): ReactNode {
  const address = useAddress();
  const [right, setRight] = useState(keysOf(rights).find((it) => it === address.get("right")) ?? "fetch");
  const [chosen, setChosen] = useState(address.get("holder") ?? "home");
  const guests = useGuests().map(({ audience, name }) => [audience, `${t.guest}: ${name}`] as const);
  const holders = [...useScopes(), ...guests];
  return (
    <CommandForm
      command={(entries) => ({
        grant: {
          purpose: entries.optional("purpose"),
          terms: {
            holder: holder ?? scopeOf(chosen),
            right,
            object: entries.text("object"),
            mode: entries.text("mode") as Mode,
            when_marked: entries.ticked("marked"),
            until: entries.text("until") ? Date.parse(entries.text("until")) : null,
          },
        },
      })}
    >
      <Choice label={t.right} choices={rights} value={right} onChange={setRight} />
      <TextField
        label={right === "network" ? t.host : t.object}
        hint={right === "network" ? t.hostHint : t.objectHint}
        name="object"
        defaultValue={address.get("object") ?? ""}
        placeholder={examples[right] ?? "*"}
      />
      <div className="columns narrow">
        {!holder && <Choice label={t.holder} choices={holders} value={chosen} onChange={setChosen} />}
        <Choice label={t.mode} name="mode" choices={modes} />
        <TextField label={t.purpose} name="purpose" optional />
        <TextField label={t.until} name="until" type="datetime-local" optional />
      </div>
      <Check label={t.marked} name="marked" />
    </CommandForm>
  );
}
