import { useState, type ReactNode } from "react";
import { Callout, Loaded } from "../design/feedback";
import { Check, Choice, CODE, named, TextField } from "../design/fields";
import { CommandForm, type Entries } from "../design/forms";
import { Aside } from "../design/lists";
import { keysOf, messages } from "../i18n/messages";
import { titles } from "../i18n/titles";
import { words } from "../i18n/vocabulary";
import { timeZones } from "../setup/shape";
import { useMinds } from "../team/minds";
import { useReading } from "../wire/readings";
import type { Source, Trigger } from "../wire/schema";
import { Forecast, Pickers } from "./Pickers";
import { ConversationField } from "./Subscriptions";
import {
  cronOf,
  kindOf,
  ownZone,
  planOf,
  termsOf,
  timeOf,
  wallClock,
  type Held,
  type Kind,
  type Plan,
} from "./triggers";

const t = messages({
  task: ["What to do", "要做什么"],
  example: ["Sum up my notes", "总结我的笔记"],
  when: ["When", "何时"],
  call: ["Handled by", "处理方式"],
  model: ["The agent's model", "智能体的模型"],
  callHint: [
    "A function is called with the event's JSON, and no model.",
    "以事件的 JSON 调用函数，不使用模型。",
  ],
  at: ["Date and time", "日期和时间"],
  zone: ["Time zone", "时区"],
  starts: ["Not before", "不早于"],
  check: ["Check command", "检查命令"],
  checkHint: [
    "It runs each time, and the agent wakes only if its output has changed.",
    "每次都会运行，只有输出发生变化才会唤醒智能体。",
  ],
  network: ["Let the check ask for the network", "允许检查命令申请网络"],
  skip: ["Skip times that were missed while Abide was off", "跳过 Abide 关闭期间错过的时间"],
  path: ["File or folder in the workspace", "工作区内的文件或文件夹"],
  secret: ["Secret that signs the requests", "用于请求签名的密钥"],
  noSecret: ["A webhook needs a signing key. Store one first:", "Webhook 需要签名密钥，请先保存一个："],
  rate: ["Requests a minute", "每分钟请求数"],
});
const ways: Record<Plan["way"], string> = messages({
  alarm: ["Once", "仅一次"],
  daily: ["Every day", "每天"],
  weekly: ["On days of the week", "每周的某几天"],
  monthly: ["Every month", "每月"],
  every: ["Every few minutes or hours", "每隔几分钟或几小时"],
  watch: ["When a file changes", "文件变化时"],
  webhook: ["When a webhook is called", "Webhook 被调用时"],
  cron: ["By a cron line (advanced)", "按 Cron 表达式（高级）"],
});

const kindFor = (way: Plan["way"]): Kind =>
  way === "alarm" || way === "watch" || way === "webhook" ? way : "schedule";

/** Adds a source or, given one, changes it. */
export function SourceForm({ source }: { source?: Source }): ReactNode {
  const held = source ? termsOf(source.trigger) : {};
  const first = planOf(source?.trigger, source?.rule);
  const [plan, setPlan] = useState(first);
  const [zone, setZone] = useState(held.time_zone ?? ownZone());
  const [at, setAt] = useState(wallClock(held.at));
  const [starts, setStarts] = useState(wallClock(held.starts));
  const kind = kindFor(plan.way);
  const alarm = { at: timeOf(at, held.at)! };
  const cron = held.cron && cronOf(plan) === cronOf(first) ? held.cron : cronOf(plan);
  const schedule = { cron, time_zone: zone, starts: timeOf(starts, held.starts) };
  const offered = keysOf(ways).filter((way) => !source || kindFor(way) === kindOf(source.trigger));
  function triggerIn(entries: Entries): Trigger {
    if (kind === "alarm") return { alarm };
    if (kind === "watch") return { watch: { path: entries.text("path") } };
    if (kind === "webhook")
      return { webhook: { secret: entries.text("secret"), per_minute: entries.number("rate") } };
    const [skip_missed, network] = [entries.ticked("skip"), entries.ticked("network")];
    return { schedule: { ...schedule, skip_missed, network, check: entries.optional("check") } };
  }
  return (
    <CommandForm
      command={(entries) => {
        const terms = { trigger: triggerIn(entries), task: entries.text("task") };
        return source
          ? { change_source: { source: source.id, ...terms } }
          : { add_source: { ...entries.some("conversation", "agent", "call"), ...terms } };
      }}
    >
      <TextField label={t.task} name="task" rows={2} placeholder={t.example} defaultValue={source?.task} />
      <div className="columns narrow">
        <Choice
          label={t.when}
          choices={offered.map((way) => [way, ways[way]])}
          value={plan.way}
          onChange={(way) => setPlan({ ...plan, cron, way })}
        />
        {kind === "alarm" && <TextField label={t.at} type="datetime-local" value={at} onValue={setAt} />}
        {kind === "schedule" && (
          <Choice
            label={t.zone}
            choices={[...new Set([ownZone(), ...timeZones(zone)])]}
            value={zone}
            onChange={setZone}
          />
        )}
      </div>
      {kind === "schedule" && <Pickers plan={plan} onChange={setPlan} />}
      {kind === "schedule" && cron && <Forecast trigger={{ schedule }} />}
      {kind === "alarm" && at && <Forecast trigger={{ alarm }} />}
      {kind === "watch" && <TextField label={t.path} name="path" defaultValue={held.path} />}
      {kind === "webhook" && <WebhookFields held={held} />}
      <Aside title={words.options} hidden={source && kind !== "schedule"} open={!!held.check}>
        {!source && <Receiver />}
        {kind === "schedule" && (
          <>
            <TextField label={t.starts} optional type="datetime-local" value={starts} onValue={setStarts} />
            <TextField {...named(t, "check")} {...CODE} optional rows={1} defaultValue={held.check ?? ""} />
            <Check label={t.network} name="network" defaultChecked={held.network} />
            <Check label={t.skip} name="skip" defaultChecked={held.skip_missed} />
          </>
        )}
      </Aside>
    </CommandForm>
  );
}

function Receiver(): ReactNode {
  const [conversation, setConversation] = useState("");
  const [agent, setAgent] = useState<string | null>(null);
  const programs = useReading({ programs: { agent } }).data?.programs ?? [];
  const calls = programs.flatMap(({ manifest }) => manifest.functions.map(({ id }) => id));
  const minds = useMinds();
  return (
    <div className="columns narrow">
      <ConversationField onChange={setConversation} />
      {!conversation && <Choice label={words.agent} name="agent" choices={minds} onChange={setAgent} />}
      {!conversation && calls.length > 0 && (
        <Choice label={t.call} hint={t.callHint} name="call" choices={[["", t.model], ...calls]} />
      )}
    </div>
  );
}

function WebhookFields({ held }: { held: Held }): ReactNode {
  const reading = useReading("secrets");
  const secrets = reading.data?.secrets ?? [];
  return (
    <Loaded reading={reading}>
      {secrets.length === 0 && <Callout tone="warn" text={t.noSecret} link={["/secrets", titles.secrets]} />}
      {/* The sender will hold this secret, so none is chosen for the owner. */}
      <Choice
        {...named(t, "secret")}
        required
        choices={["", ...secrets.map(({ name }) => name)]}
        defaultValue={held.secret ?? ""}
      />
      <TextField
        {...named(t, "rate")}
        optional
        type="number"
        min={1}
        placeholder="1200"
        defaultValue={held.per_minute ?? ""}
      />
    </Loaded>
  );
}
