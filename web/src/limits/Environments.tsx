import { Check, Minus, Wrench } from "lucide-react";
import { useState, type ReactNode } from "react";
import { Button } from "../design/buttons";
import { Callout, Loaded } from "../design/feedback";
import { Panel } from "../design/layout";
import { Picker } from "../design/fields";
import { Aside, badges, Item, smallPrint } from "../design/lists";
import { keysOf, messages } from "../i18n/messages";
import { environments as names, words } from "../i18n/vocabulary";
import { SettingRows } from "../setup/SettingRow";
import { useSettings } from "../setup/useSettings";
import { useAddress } from "../shell/address";
import { AgentChoice } from "../team/minds";
import { useReading, useSnapshot } from "../wire/readings";
import type { Agent, Environment, Guarantee, Setting } from "../wire/schema";
import { scopeOf } from "./scopes";

const t = messages({
  title: ["Where commands run", "命令在哪里运行"],
  about: [
    "An agent's commands are shut in, away from the rest of the machine. If that cannot be done as required, they are refused.",
    "智能体的命令与机器的其余部分隔离运行。如果达不到要求的隔离程度，命令会被拒绝。",
  ],
  refused: ["Commands are refused.", "命令会被拒绝。"],
  others: ["Other places", "其他环境"],
  change: ["Change where they run", "更改运行环境"],
  again: ["Check again", "重新检测"],
  scope: ["Scope", "范围"],
  enforced: ["enforced", "已强制"],
  lacking: ["not enforced", "未强制"],
  lacks: ["What it lacks", "缺少什么"],
  cure: ["What would help", "解决办法"],
  shells: ["How commands have fared", "命令的运行情况"],
  fared: (all: number, missing: number, syntax: number, encoding: number) => [
    `Commands: ${all}. Not found: ${missing}. Syntax errors: ${syntax}. Encoding errors: ${encoding}.`,
    `共 ${all} 条命令：找不到命令 ${missing} 次，语法错误 ${syntax} 次，编码错误 ${encoding} 次。`,
  ],
});

const states = badges({
  chosen: ["Commands run here", "命令在此运行", "accent"],
  available: ["Available", "可用"],
  tooWeak: ["Enforces too little", "保证不足"],
  unavailable: ["Not available", "不可用"],
  met: ["required", "必需"],
  unmet: ["required", "必需", "warn"],
});

const guarantees: Record<Guarantee, string> = messages({
  files: ["Sees granted paths only", "只能看到已授权的路径"],
  network: ["No network without a grant", "未经授权不能联网"],
  processes: ["Its processes end with it", "子进程随命令一起结束"],
  resources: ["Bounded memory and processes", "内存和进程数受限"],
});

/** Those of isolation, and those that describe the environment that they name. */
function relevant(settings: Setting[]): Setting[] {
  const kind = settings.find(({ key }) => key === "isolation.environment")?.value;
  return settings.filter(({ key }) => ["isolation", kind].includes(key.split(".")[0]));
}

export function Environments({ agent }: { agent: Agent }): ReactNode {
  // An agent can only tighten what is required, so the home's settings are here too.
  const [chosen, setChosen] = useState(useAddress().get("agent") ? agent.id : "home");
  const scope = scopeOf(chosen);
  const scopes = { home: words.home, [agent.id]: `${words.agent}: ${agent.name}` };
  const values = relevant(useSettings({ agent: agent.id })).map(({ value }) => value);
  const shells = useReading("shells").data?.interpreters ?? [];
  return (
    <Panel title={t.title} actions={<AgentChoice agent={agent} />}>
      <p className="muted small">{t.about}</p>
      {values.length > 0 && <Found agent={agent.id} values={values} />}
      <Aside title={t.change}>
        <Picker aria-label={t.scope} choices={scopes} value={chosen} onChange={setChosen} />
        <SettingRows key={chosen} scope={scope} keys={relevant(useSettings(scope)).map(({ key }) => key)} />
      </Aside>
      {shells.length > 0 && (
        <Aside title={t.shells}>
          {shells.map(({ interpreter, calls, failures: it }) => (
            <p key={interpreter} className="small">
              <code>{interpreter}</code>{" "}
              {t.fared(calls, it.command_not_found ?? 0, it.syntax ?? 0, it.encoding ?? 0)}
            </p>
          ))}
        </Aside>
      )}
    </Panel>
  );
}

function Found({ agent, values }: { agent: string; values: unknown[] }): ReactNode {
  // The host connects to another machine to answer, so this must not follow the ledger.
  const found = useSnapshot({ environments_of: { agent } }, values);
  const { environments = [], required = [], chosen, refusal, remedy } = found.data ?? {};
  const shown = (it: Environment): ReactNode => (
    <Place key={it.kind} {...it} required={required} chosen={it.kind === chosen} />
  );
  const others = chosen ? environments.filter(({ kind }) => kind !== chosen) : [];
  return (
    <Loaded reading={found}>
      {refusal && <Callout tone="bad" title={t.refused} text={refusal} remedy={remedy} />}
      {environments.filter((it) => !others.includes(it)).map(shown)}
      {/* This machine's own were tried once, when the host started. */}
      {environments.some(({ kind }) => kind === "container" || kind === "ssh") && (
        <div>
          <Button label={t.again} busy={found.isFetching} onClick={() => found.refetch()} />
        </div>
      )}
      {others.length > 0 && <Aside title={t.others}>{others.map(shown)}</Aside>}
    </Loaded>
  );
}

function Place(place: Environment & { required: Guarantee[]; chosen: boolean }): ReactNode {
  const { kind, available, enforces, detail, lacks, cure, required, chosen } = place;
  const enough = required.every((one) => enforces.includes(one));
  const state = chosen ? "chosen" : !available ? "unavailable" : enough ? "available" : "tooWeak";
  return (
    <Item title={names[kind]} marks={states[state]} notes={smallPrint(detail)}>
      {keysOf(guarantees).map((guarantee) => (
        <p key={guarantee} className="row small">
          {enforces.includes(guarantee) ? (
            <Check color="var(--good)" role="img" aria-label={t.enforced} />
          ) : (
            <Minus role="img" aria-label={t.lacking} />
          )}
          {guarantees[guarantee]}
          {required.includes(guarantee) && states[enforces.includes(guarantee) ? "met" : "unmet"]}
        </p>
      ))}
      {lacks && <Callout tone="warn" title={t.lacks} text={lacks} />}
      {cure && <Callout icon={Wrench} title={t.cure} text={cure} />}
    </Item>
  );
}
