import { useMutation } from "@tanstack/react-query";
import { useState, type ReactNode } from "react";
import { Button } from "../design/buttons";
import { Callout, Problem, Spinner } from "../design/feedback";
import { Choice, TextField } from "../design/fields";
import { LocalForm } from "../design/forms";
import { Aside, Item, smallPrint } from "../design/lists";
import { RemedyAction } from "../design/Remedy";
import { keysOf, messages } from "../i18n/messages";
import { words } from "../i18n/vocabulary";
import type { Remedy } from "../wire/schema";
import { fetched } from "./fetched";

const t = messages({
  from: ["Program", "程序"],
  folder: ["Its folder on the host's machine", "它在宿主机器上的文件夹"],
  agentHint: [
    "Leave it empty for the agent that is here. A new name makes a new agent.",
    "留空则迁入现有的智能体。填写新名字会创建新的智能体。",
  ],
  found: (program: string) => [
    `${program} was found on the host's machine. Its files are only read, and you see the plan first.`,
    `在宿主机器上找到了 ${program}。它的文件只会被读取，你会先看到迁入计划。`,
  ],
  plan: ["Show what would come over", "查看会迁入什么"],
  apply: ["Import this", "导入这些内容"],
  done: [
    "Imported. Chat services and schedules arrive paused: stop the other program before you start them here.",
    "已导入。聊天服务和日程处于暂停状态：请先停止原程序，再在这里启动它们。",
  ],
});

const states = messages({
  failed: ["Failed", "失败"],
  new: ["Comes over", "迁入"],
  here: ["Here already", "已存在"],
  left: ["Left behind", "不迁入"],
});

const kinds = messages({
  agent: ["Agent", "智能体"],
  secret: ["Secret", "密钥"],
  model: ["Model", "模型"],
  channel: ["Chat service", "聊天服务"],
  account: ["Account", "账号"],
  server: ["MCP server", "MCP 服务器"],
  instructions: ["Instructions", "指令"],
  memory: ["Memory", "记忆"],
  schedule: ["Schedule", "日程"],
  skill: ["Skill", "技能"],
  other: ["Other", "其他"],
});

const PROGRAMS = { openclaw: "OpenClaw", hermes: "Hermes" };

export type Source = { from: keyof typeof PROGRAMS; folder: string };
type Entry = {
  kind: keyof typeof kinds;
  name: string;
  state: keyof typeof states;
  note: string;
  remedy?: Remedy;
};

/** Shows the plan first. `found` has the folders that the host has found by itself. */
export function Import({ found }: { found: Source[] }): ReactNode {
  const [from, setFrom] = useState(found[0]?.from ?? "openclaw");
  const importing = useMutation({
    mutationFn: (order: Source & { agent: string | null; apply?: boolean }) =>
      fetched<{ applied: boolean; items: Entry[] }>("/api/import", order),
  });
  const { applied, items = [] } = importing.data ?? {};
  const folder = found.find((it) => it.from === from)?.folder ?? `~/.${from}`;
  return (
    <>
      {found.map((it) => (
        <p key={it.from}>{t.found(PROGRAMS[it.from])}</p>
      ))}
      <div onChange={importing.reset}>
        <LocalForm
          submit={t.plan}
          beside={importing.isPending && <Spinner />}
          onSubmit={(entries) =>
            importing.mutate({ from, folder: entries.text("folder"), agent: entries.optional("agent") })
          }
        >
          <Choice label={t.from} choices={PROGRAMS} value={from} onChange={setFrom} />
          <TextField key={from} label={t.folder} name="folder" defaultValue={folder} />
          <TextField label={words.agent} hint={t.agentHint} optional name="agent" />
        </LocalForm>
      </div>
      <Problem error={importing.error} />
      {keysOf(states).map((state) => {
        const own = items.filter((item) => item.state === state);
        const rows = own.map(({ kind, name, note, remedy }, index) => (
          <Item
            key={index}
            title={name}
            notes={smallPrint(kinds[kind], note)}
            actions={<RemedyAction remedy={remedy} />}
          />
        ));
        const title = `${states[state]} (${own.length})`;
        if (own.length === 0) return null;
        if (state === "here" || state === "left")
          return (
            <Aside key={state} title={title}>
              {rows}
            </Aside>
          );
        return [<h3 key={state}>{title}</h3>, rows];
      })}
      {applied && <Callout tone="good" role="status" text={t.done} />}
      {!applied && items.some(({ state }) => state === "new") && (
        <Button
          className="primary"
          label={t.apply}
          onClick={() => importing.mutate({ ...importing.variables!, apply: true })}
        />
      )}
    </>
  );
}
