import { useState, type ReactNode } from "react";
import { Callout } from "../design/feedback";
import { Check, Choice, CODE, named, TextField } from "../design/fields";
import { CommandForm, FormButton, type Entries } from "../design/forms";
import { Aside } from "../design/lists";
import { FileField } from "../files/FilePicker";
import { messages } from "../i18n/messages";
import { words } from "../i18n/vocabulary";
import { KeyStays } from "../setup/KeyStays";
import { AudienceField } from "../team/minds";
import { variant } from "../wire/host";
import { unlessTaken } from "../wire/revisions";
import type { LocalServer, McpServer, ServersAdded, Transport } from "../wire/schema";
import { commandLine, edited, list, pairs, withVariables, type Lined } from "./lines";

const SECRETS = [
  "${NAME} stands for that secret. A value that looks like a key is moved into a secret.",
  "${NAME} 表示同名密钥。看起来像密钥的值会被移入密钥库。",
] as const;

const t = messages({
  label: ["Label", "标签"],
  labelHint: [
    "Lowercase letters and digits. Its tools' names begin with it.",
    "小写字母和数字。它的工具名以此开头。",
  ],
  taken: [
    "A server has this label already. Choose another, or edit that one.",
    "已有服务器使用此标签。请换一个，或编辑那个服务器。",
  ],
  stdio: ["A program on this machine", "本机上的程序"],
  http: ["An address", "网络地址"],
  command: ["Command", "命令"],
  commandHint: [
    "As you would type it in a terminal, with quotes around a word that has spaces. No shell runs it, so ~, * and | mean nothing. Put no key here.",
    "像在终端里那样输入，含空格的参数请加引号。它不经过 Shell，因此 ~、* 和 | 没有特殊含义。不要在这里填写密钥。",
  ],
  unclosed: ["A quote is not closed, or the program is missing.", "引号没有闭合，或者缺少程序。"],
  env: ["Variables", "环境变量"],
  envHint: SECRETS,
  headers: ["Headers", "请求头"],
  headersHint: SECRETS,
  malformed: (like: string) => [`Write each line like ${like}`, `每行请写成 ${like}`],
  folder: ["Folder to start in", "启动文件夹"],
  readable: ["Paths that it may read", "可读取的路径"],
  writable: ["Paths that it may change", "可修改的路径"],
  offline: ["It has no network", "不允许联网"],
  timeout: ["Seconds that a call may be silent", "调用无响应的最长秒数"],
  only: ["Offer only these tools, one to a line", "仅提供这些工具，每行一个"],
  except: ["Never offer these tools", "从不提供这些工具"],
  trusted: [
    "Believe it when it says that a tool only reads, so that such a call may be tried again",
    "相信它关于工具只读的声明，这类调用可以重试",
  ],
  marked: ["Ask first in a conversation that has read outside text", "对话读取过外部文本时先询问"],
  importHint: ["Another program's file with mcpServers.", "其他程序中包含 mcpServers 的文件。"],
  addBrowser: ["Set up the browser", "设置浏览器"],
  browser: [
    "Adds Playwright's server under the label “browser”. It needs Node.js, and is downloaded at its first start.",
    "以标签 browser 添加 Playwright 的服务器。它需要 Node.js，会在首次启动时下载。",
  ],
  executable: ["The browser's program", "浏览器程序"],
  executableHint: [
    "With none, the Chromium or Chrome on the host's machine.",
    "留空则使用宿主机器上的 Chromium 或 Chrome。",
  ],
});

const [variables, headers] = [pairs("="), pairs(": ")];
type Kind = "stdio" | "http";
type Terms = Partial<LocalServer & Extract<Transport, { http: unknown }>["http"]>;
type Added = { onDone(added: ServersAdded): void };

/** The terms of whichever kind the server has. */
export function termsOf(server?: McpServer): Terms {
  return server ? Object.values(server.config.transport)[0] : {};
}

function transportOf(kind: Kind, entries: Entries, held: Terms): Transport {
  const read = <Value,>(name: string, form: Lined<Value>, was: Value): Value =>
    edited(form, entries.exact(name), was);
  if (kind === "http")
    return { http: { url: entries.text("url"), headers: read("headers", headers, held.headers ?? {}) } };
  return {
    stdio: {
      ...withVariables(
        read("command", commandLine, held.command ?? []),
        read("env", variables, held.env ?? {}),
      ),
      folder: entries.optional("folder"),
      readable: read("readable", list, held.readable ?? []),
      writable: read("writable", list, held.writable ?? []),
      offline: entries.ticked("offline"),
    },
  };
}

type Boxed = "command" | "env" | "headers" | "readable" | "writable" | "only" | "except";

/** A text box that holds a value of this form. */
function lined<Value>(name: Boxed, form: Lined<Value>, held: Value, like: string): ReactNode {
  const fault = name === "command" ? t.unclosed : t.malformed(like);
  return (
    <TextField
      {...named(t, name)}
      {...CODE}
      optional={name !== "command"}
      rows={2}
      placeholder={like}
      defaultValue={form.write(held)}
      fault={(text) => !form.read(text) && fault}
    />
  );
}

/** Adds a server or, given one, changes it. */
export function ServerForm(props: {
  server?: McpServer;
  taken?: string[];
  onDone(label: string): void;
}): ReactNode {
  const { server, taken = [], onDone } = props;
  const [config, held] = [server?.config, termsOf(server)];
  const [kind, setKind] = useState<Kind>(held.url ? "http" : "stdio");
  const [typed, setLabel] = useState(server?.label ?? "");
  const label = typed.trim().toLowerCase();
  const [address, setAddress] = useState(held.url);
  const example = "npx -y @modelcontextprotocol/server-filesystem /srv/notes";
  return (
    <CommandForm
      onDone={() => onDone(label)}
      command={(entries) => {
        const command = {
          set_server: {
            label,
            agent: entries.optional("agent"),
            ask_when_marked: entries.ticked("marked"),
            config: {
              transport: transportOf(kind, entries, held),
              trusted: entries.ticked("trusted"),
              timeout_seconds: entries.number("timeout"),
              only: edited(list, entries.exact("only"), config?.only ?? []),
              except: edited(list, entries.exact("except"), config?.except ?? []),
            },
          },
        };
        return server ? command : unlessTaken({ server: label }, command);
      }}
    >
      <div className="columns narrow">
        <TextField {...named(t, "label")} readOnly={!!server} value={typed} onValue={setLabel} />
        <Choice
          label={words.kind}
          choices={{ stdio: t.stdio, http: t.http }}
          value={kind}
          onChange={setKind}
        />
      </div>
      {taken.includes(label) && <Callout tone="warn">{t.taken}</Callout>}
      {kind === "http" && (
        <>
          <TextField
            label={words.address}
            name="url"
            type="url"
            placeholder="https://example.com/mcp"
            value={address ?? ""}
            onValue={setAddress}
          />
          {lined("headers", headers, held.headers ?? {}, "Authorization: Bearer ${TOKEN}")}
        </>
      )}
      {kind === "stdio" && (
        <>
          {lined("command", commandLine, held.command ?? [], example)}
          {lined("env", variables, held.env ?? {}, "API_KEY=${MY_KEY}")}
          <div className="columns narrow">
            {lined("readable", list, held.readable ?? [], "/srv/notes")}
            {lined("writable", list, held.writable ?? [], "/srv/notes")}
          </div>
          <Check label={t.offline} name="offline" defaultChecked={held.offline} />
        </>
      )}
      {JSON.stringify(held).includes("${") && (
        <KeyStays from={held.url} to={kind === "http" ? address : null} />
      )}
      {!server && <AudienceField />}
      <Aside title={words.options}>
        {kind === "stdio" && (
          <TextField label={t.folder} name="folder" optional defaultValue={held.folder ?? ""} />
        )}
        <TextField
          label={t.timeout}
          name="timeout"
          type="number"
          min={1}
          max={3600}
          optional
          placeholder="60"
          defaultValue={config?.timeout_seconds ?? ""}
        />
        {lined("only", list, config?.only ?? [], "list_*")}
        {lined("except", list, config?.except ?? [], "list_*")}
        <Check label={t.trusted} name="trusted" defaultChecked={config?.trusted} />
        {!server && <Check label={t.marked} name="marked" />}
      </Aside>
    </CommandForm>
  );
}

export function ImportButton({ onDone }: Added): ReactNode {
  return (
    <FormButton
      label={words.import}
      submit={words.import}
      onDone={(answer) => onDone(variant(answer, "servers_added")!)}
      command={(entries) => ({
        import_servers: { json: entries.exact("text"), ...entries.some("agent") },
      })}
    >
      <FileField label="JSON" hint={t.importHint} accept=".json,.jsonc" />
      <AudienceField />
    </FormButton>
  );
}

export function BrowserButton({ onDone }: Added): ReactNode {
  return (
    <FormButton
      label={t.addBrowser}
      submit={words.setUp}
      onDone={(answer) => onDone(variant(answer, "servers_added")!)}
      command={(entries) =>
        unlessTaken({ server: "browser" }, { add_browser: entries.some("executable", "agent") })
      }
    >
      <p>{t.browser}</p>
      <TextField {...named(t, "executable")} optional />
      <AudienceField />
    </FormButton>
  );
}
