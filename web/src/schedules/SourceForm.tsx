import { useState, type ReactNode } from "react";
import { Link } from "wouter";
import { Callout, Loaded } from "../design/feedback";
import { CommandForm, Field, Options, type Entries } from "../design/forms";
import { keysOf, messages } from "../i18n/messages";
import { titles } from "../i18n/titles";
import { words } from "../i18n/vocabulary";
import { MindOptions } from "../team/minds";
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
  more: ["More options", "更多选项"],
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
export function SourceForm({ source, onDone }: { source?: Source; onDone(): void }): ReactNode {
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
  const triggers = (entries: Entries): Record<Kind, Trigger> => ({
    alarm: { alarm },
    schedule: {
      schedule: {
        ...schedule,
        skip_missed: !!entries.text("skip"),
        check: entries.optional("check"),
        network: !!entries.text("network"),
      },
    },
    watch: { watch: { path: entries.text("path") } },
    webhook: { webhook: { secret: entries.text("secret"), per_minute: entries.number("rate") } },
  });
  return (
    <CommandForm
      onDone={onDone}
      command={(entries) => {
        const terms = { trigger: triggers(entries)[kind], task: entries.text("task") };
        const [conversation, agent, call] = ["conversation", "agent", "call"].map((it) =>
          entries.optional(it),
        );
        return source
          ? { change_source: { source: source.id, ...terms } }
          : { add_source: { conversation, agent, call, ...terms } };
      }}
    >
      <Field label={t.task}>
        <textarea name="task" required rows={2} placeholder={t.example} defaultValue={source?.task} />
      </Field>
      <div className="columns narrow">
        <Field label={t.when}>
          <select
            value={plan.way}
            onChange={({ target }) => setPlan({ ...plan, cron, way: target.value as Plan["way"] })}
          >
            {keysOf(ways)
              .filter((way) => !source || kindFor(way) === kindOf(source.trigger))
              .map((way) => (
                <option key={way} value={way}>
                  {ways[way]}
                </option>
              ))}
          </select>
        </Field>
        {kind === "alarm" && (
          <Field label={t.at}>
            <input type="datetime-local" required value={at} onChange={({ target }) => setAt(target.value)} />
          </Field>
        )}
        {kind === "schedule" && (
          <Field label={t.zone}>
            <select value={zone} onChange={({ target }) => setZone(target.value)}>
              {[...new Set([ownZone(), zone, "UTC", ...Intl.supportedValuesOf("timeZone")])].map((it) => (
                <option key={it}>{it}</option>
              ))}
            </select>
          </Field>
        )}
      </div>
      {kind === "schedule" && <Pickers plan={plan} onChange={setPlan} />}
      {kind === "schedule" && cron && <Forecast trigger={{ schedule }} />}
      {kind === "alarm" && at && <Forecast trigger={{ alarm }} />}
      {kind === "watch" && (
        <Field label={t.path}>
          <input name="path" required autoCapitalize="off" defaultValue={held.path} />
        </Field>
      )}
      {kind === "webhook" && <WebhookFields held={held} />}
      <details className="fold" hidden={source && kind !== "schedule"} open={!!held.check}>
        <summary className="muted">{t.more}</summary>
        <div className="stack">
          {!source && <Receiver />}
          {kind === "schedule" && (
            <>
              <Field label={t.starts} optional>
                <input
                  type="datetime-local"
                  value={starts}
                  onChange={({ target }) => setStarts(target.value)}
                />
              </Field>
              <Field label={t.check} hint={t.checkHint} optional>
                <textarea
                  name="check"
                  className="mono"
                  rows={1}
                  spellCheck={false}
                  defaultValue={held.check ?? ""}
                />
              </Field>
              {(["network", "skip"] as const).map((name) => (
                <label key={name} className="check">
                  <input
                    name={name}
                    type="checkbox"
                    defaultChecked={name === "skip" ? held.skip_missed : held.network}
                  />
                  {t[name]}
                </label>
              ))}
            </>
          )}
        </div>
      </details>
    </CommandForm>
  );
}

function Receiver(): ReactNode {
  const [conversation, setConversation] = useState("");
  const [agent, setAgent] = useState<string | null>(null);
  const programs = useReading({ programs: { agent } }).data?.programs ?? [];
  const calls = programs.flatMap(({ manifest }) => manifest.functions.map(({ id }) => [id, id]));
  return (
    <div className="columns narrow">
      <ConversationField onChange={setConversation} />
      {!conversation && (
        <Field label={words.agent}>
          <select name="agent" onChange={({ target }) => setAgent(target.value)}>
            <MindOptions />
          </select>
        </Field>
      )}
      {!conversation && calls.length > 0 && (
        <Field label={t.call} hint={t.callHint}>
          <select name="call">
            <Options labels={{ "": t.model, ...Object.fromEntries(calls) }} />
          </select>
        </Field>
      )}
    </div>
  );
}

function WebhookFields({ held }: { held: Held }): ReactNode {
  return (
    <Loaded reading={useReading("secrets")}>
      {({ secrets }) => (
        <>
          {secrets.length === 0 && (
            <Callout tone="warn">
              {t.noSecret} <Link href="/secrets">{titles.secrets}</Link>
            </Callout>
          )}
          <Field label={t.secret}>
            {/* The sender will hold this secret, so none is chosen for the owner. */}
            <select name="secret" required defaultValue={held.secret ?? ""}>
              <option value="" />
              {secrets.map(({ name }) => (
                <option key={name}>{name}</option>
              ))}
            </select>
          </Field>
          <Field label={t.rate} optional>
            <input
              name="rate"
              type="number"
              min={1}
              placeholder="1200"
              defaultValue={held.per_minute ?? ""}
            />
          </Field>
        </>
      )}
    </Loaded>
  );
}
