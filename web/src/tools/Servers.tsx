import { useState, type ReactNode } from "react";
import { Link } from "wouter";
import { spelledOut, withoutColours } from "../content/inert";
import { CommandButton, ConfirmButton } from "../design/commands";
import { AddButton, DialogButton } from "../design/Dialog";
import { EditButton } from "../design/Editing";
import { Badge, Callout, Loaded, Problem } from "../design/feedback";
import { badges, Facts, Item, List, smallPrint } from "../design/lists";
import { moment } from "../i18n/format";
import { messages } from "../i18n/messages";
import { titles } from "../i18n/titles";
import { words } from "../i18n/vocabulary";
import { Errand } from "../setup/Errand";
import { SignIn } from "../setup/SignIn";
import { tell, variant } from "../wire/host";
import { useReading } from "../wire/readings";
import type { McpServer, RunId, ServerHealth, ServersAdded } from "../wire/schema";
import { Catalogue } from "./Catalogue";
import { commandLine } from "./lines";
import { BrowserButton, ImportButton, ServerForm, termsOf } from "./ServerForms";
import { UsageButton } from "./UsageButton";
import "./tools.css";

const t = messages({
  title: ["MCP servers", "MCP 服务器"],
  add: ["Add a server", "添加服务器"],
  empty: [
    "No server yet. An MCP server gives agents the tools of another program or service, such as a browser or a calendar.",
    "还没有服务器。MCP 服务器为智能体提供其他程序或服务的工具，例如浏览器或日历。",
  ],
  skipped: (name: string) => [`${name} was left out.`, `已跳过 ${name}。`],
  running: (name: string) => [`Running as ${name}`, `运行中：${name}`],
  failures: (n: number) => [
    `Failures in a row: ${n}. Its next call starts it again.`,
    `已连续失败 ${n} 次。下次调用时会重新启动。`,
  ],
  check: ["Check", "检查"],
  log: ["Log", "日志"],
  logOf: (label: string) => [`Log of ${label}`, `${label} 的日志`],
  silent: ["It has logged nothing since the host started.", "宿主启动以来它没有输出日志。"],
  removing: [
    "It is stopped, and its tools, grants and sign-in go. Its usage and other secrets stay.",
    "它会被停止，其工具、授权和登录会被移除。使用记录和其他密钥会保留。",
  ],
  missing: ["It needs secrets that are not set:", "它需要的密钥尚未设置："],
  wanted: ["It wants you to sign in.", "它需要你登录。"],
  lapsed: ["Your sign-in has lapsed.", "你的登录已失效。"],
  seen: ["I have seen this", "已知悉"],
  only: ["Only these", "仅限这些"],
  except: ["Never these", "排除这些"],
  readable: ["May read", "可读取"],
  writable: ["May change", "可修改"],
  network: ["Network", "网络"],
  tools: (n: number) => [`Its tools (${n})`, `它的工具（${n}）`],
  listed: (at: string) => [`Its tools, as listed at ${at}`, `它的工具（列出于 ${at}）`],
});

const states = badges({
  idle: ["Starts at its next call", "下次调用时启动"],
  starting: ["Starting", "启动中", "busy"],
  down: ["Down", "已停机", "bad"],
  signedIn: ["Signed in", "已登录"],
  trusted: ["Trusted", "受信任"],
});

/** Health and logs change with no line in the ledger. */
const POLL_MS = 2000;

export function Servers(): ReactNode {
  const [checks, setChecks] = useState(new Map<string, RunId | Error | undefined>());
  const [skipped, setSkipped] = useState<ServersAdded["skipped"]>([]);

  async function check(label: string): Promise<void> {
    const outcome = await tell({ check_server: { label } }).then(
      (answer) => variant(answer, "started")?.run,
      (error: Error) => error,
    );
    setChecks((known) => new Map(known).set(label, outcome));
  }

  // A server's tools are not known before it has been connected to.
  function added(answer: ServersAdded): void {
    setSkipped(answer.skipped);
    answer.labels.forEach(check);
  }

  const reading = useReading({ mcp_health: {} }, POLL_MS);
  const servers = reading.data?.servers ?? [];
  return (
    <List
      reading={reading}
      title={t.title}
      empty={t.empty}
      actions={
        <>
          <UsageButton what="mcp" />
          <BrowserButton onDone={added} />
          <ImportButton onDone={added} />
          <AddButton label={t.add}>
            <ServerForm
              taken={servers.map(({ label }) => label)}
              onDone={(label) => added({ labels: [label], skipped: [] })}
            />
          </AddButton>
        </>
      }
    >
      {skipped.map(([name, why], index) => (
        <Callout key={index} tone="warn" title={t.skipped(name)} text={why} />
      ))}
      {servers.map((it) => (
        <Server key={it.label} server={it} checked={checks.get(it.label)} onCheck={() => check(it.label)} />
      ))}
    </List>
  );
}

function healthOf(health: ServerHealth): ReactNode {
  if (typeof health === "string") return states[health];
  if ("down" in health) return states.down;
  return (
    <Badge tone="good">
      <span className="clip">{t.running(health.running.name)}</span>
    </Badge>
  );
}

function Server(props: { server: McpServer; checked?: RunId | Error; onCheck(): void }): ReactNode {
  const { server, checked, onCheck } = props;
  const { label, config, health, missing_secrets, tools, listed, changes, login } = server;
  const { url, command = [], readable, writable, offline } = termsOf(server);
  const awaitsLogin = login === "wanted" || login === "lapsed";
  const named = (items: string[] = []): string => spelledOut(items.join(", "));
  return (
    <Item
      title={label}
      marks={
        <>
          {healthOf(health)}
          {login === "valid" && states.signedIn}
          {config.trusted && states.trusted}
        </>
      }
      notes={smallPrint(<code>{spelledOut(url ?? commandLine.write(command))}</code>)}
    >
      <Facts
        rows={{
          [t.readable]: named(readable),
          [t.writable]: named(writable),
          [t.network]: offline && words.none,
          [t.only]: named(config.only),
          [t.except]: named(config.except),
        }}
      />
      <div className="row wrap">
        <button onClick={onCheck}>{t.check}</button>
        {listed != null && (
          <DialogButton wide className="quiet" label={t.tools(tools)} title={t.listed(moment(listed))}>
            <Catalogue server={label} />
          </DialogButton>
        )}
        <UsageButton what="mcp" only={label} />
        <DialogButton wide className="quiet" label={t.log} title={t.logOf(label)}>
          <Log server={label} />
        </DialogButton>
        <EditButton title={label} thing={{ server: label }}>
          <ServerForm server={server} onDone={onCheck} />
        </EditButton>
        <ConfirmButton
          command={{ remove_server: { label } }}
          removes={{ server: label }}
          consequence={t.removing}
        />
      </div>
      {typeof health === "object" && "down" in health && !awaitsLogin && (
        <Callout tone="bad" note={t.failures(health.down.failures)} remedy={server.remedy}>
          <p className="prose bounded">{withoutColours(health.down.reason)}</p>
        </Callout>
      )}
      {missing_secrets.length > 0 && (
        <Callout tone="warn" action={<Link href="/secrets">{titles.secrets}</Link>}>
          {t.missing} <code>{missing_secrets.join(", ")}</code>
        </Callout>
      )}
      {awaitsLogin && (
        <Callout tone="warn" text={t[login]} action={<SignIn to={{ server: label }} onDone={onCheck} />} />
      )}
      {changes.map(({ id, text }) => (
        <Callout key={id} tone="warn">
          <p className="prose bounded">{spelledOut(text)}</p>
          <CommandButton label={t.seen} command={{ dismiss_notice: { notice: id } }} />
        </Callout>
      ))}
      {checked instanceof Error ? (
        <Problem error={checked} />
      ) : (
        checked && !awaitsLogin && <Errand key={checked} run={checked} />
      )}
    </Item>
  );
}

function Log({ server }: { server: string }): ReactNode {
  return (
    <Loaded reading={useReading({ mcp_health: { server } }, POLL_MS)}>
      {({ servers: [one] }) => (
        <div className="log" tabIndex={0}>
          <pre className="terminal">{withoutColours(one?.log || t.silent)}</pre>
        </div>
      )}
    </Loaded>
  );
}
