import { useState, type ReactNode } from "react";
import { Link } from "wouter";
import { Callout, Loaded } from "../design/feedback";
import { CommandForm, Field, Options, type Entries } from "../design/forms";
import { messages } from "../i18n/messages";
import { titles } from "../i18n/titles";
import { words } from "../i18n/vocabulary";
import { MindOptions } from "../team/minds";
import { useReading } from "../wire/readings";
import type { Source, Trigger } from "../wire/schema";
import { ConversationField } from "./Subscriptions";
import { kindOf, kinds, timeOf, wallClock, type Kind } from "./triggers";

const t = messages({
  task: ["What to do when it fires", "触发时要做什么"],
  who: ["Agent or mind", "智能体或心智"],
  call: ["Handled by", "处理方式"],
  model: ["The agent's model", "智能体的模型"],
  callHint: [
    "A function or a blueprint is called instead, with the event's payload if that is a JSON object.",
    "改为调用函数或蓝图；若事件内容是 JSON 对象，则作为参数传入。",
  ],
  at: ["When", "时间"],
  atHint: ["In your browser's time zone.", "按你的浏览器所在时区。"],
  cron: ["Cron line", "Cron 表达式"],
  cronHint: [
    "Minute, hour, day, month, weekday. 0 8 * * MON-FRI is every weekday at eight.",
    "分、时、日、月、星期。0 8 * * MON-FRI 表示每个工作日八点。",
  ],
  zone: ["Time zone", "时区"],
  starts: ["Not before", "不早于"],
  check: ["Check command", "检查命令"],
  checkHint: [
    "It runs at each firing, and the agent wakes only if its output has changed.",
    "每次触发时运行，只有输出发生变化才会唤醒智能体。",
  ],
  network: ["Let the check ask for the network", "允许检查命令申请网络"],
  skip: ["Skip firings missed while the host was down", "跳过宿主停机期间错过的触发"],
  path: ["File or folder", "文件或文件夹"],
  pathHint: ["A path inside the workspace.", "工作区内的相对路径。"],
  secret: ["Secret that signs the requests", "用于请求签名的密钥"],
  noSecret: ["A webhook needs a signing key. Store one first:", "Webhook 需要签名密钥，请先保存一个："],
  rate: ["Requests a minute", "每分钟请求数"],
});

type Terms<Name extends Kind> = Extract<Trigger, Record<Name, unknown>>[Name];
/** The terms of whichever kind the source has. */
type Held = Partial<Terms<"alarm"> & Terms<"schedule"> & Terms<"watch"> & Terms<"webhook">>;

function triggerOf(kind: Kind, entries: Entries, held: Held): Trigger {
  switch (kind) {
    case "alarm":
      return { alarm: { at: timeOf(entries.text("at"), held.at)! } };
    case "schedule":
      return {
        schedule: {
          cron: entries.text("cron"),
          time_zone: entries.optional("zone"),
          starts: timeOf(entries.text("starts"), held.starts),
          skip_missed: entries.text("skip") !== "",
          check: entries.optional("check"),
          network: entries.text("network") !== "",
        },
      };
    case "watch":
      return { watch: { path: entries.text("path") } };
    case "webhook":
      return { webhook: { secret: entries.text("secret"), per_minute: entries.number("rate") } };
  }
}

/** Adds a source or, given one, changes it. */
export function SourceForm({ source, onDone }: { source?: Source; onDone(): void }): ReactNode {
  const [kind, setKind] = useState(source ? kindOf(source.trigger) : "schedule");
  const [conversation, setConversation] = useState("");
  const [agent, setAgent] = useState("");
  const held: Held = source ? Object.values(source.trigger)[0] : {};
  return (
    <CommandForm
      onDone={onDone}
      command={(entries) => {
        const terms = { trigger: triggerOf(kind, entries, held), task: entries.text("task") };
        return source
          ? { change_source: { source: source.id, ...terms } }
          : {
              add_source: {
                conversation: entries.optional("conversation"),
                agent: entries.optional("agent"),
                call: entries.optional("call"),
                ...terms,
              },
            };
      }}
    >
      {!source && (
        <Field label={words.kind}>
          <select value={kind} onChange={({ target }) => setKind(target.value as Kind)}>
            <Options labels={kinds} />
          </select>
        </Field>
      )}
      <Field label={t.task}>
        <textarea name="task" required rows={3} defaultValue={source?.task} />
      </Field>
      {kind === "alarm" && (
        <Field label={t.at} hint={t.atHint}>
          <input name="at" type="datetime-local" required defaultValue={wallClock(held.at)} />
        </Field>
      )}
      {kind === "schedule" && <ScheduleFields held={held} />}
      {kind === "watch" && (
        <Field label={t.path} hint={t.pathHint}>
          <input name="path" required autoCapitalize="off" defaultValue={held.path} />
        </Field>
      )}
      {kind === "webhook" && <WebhookFields held={held} />}
      {!source && (
        <div className="columns narrow">
          <ConversationField onChange={setConversation} />
          {!conversation && (
            <Field label={t.who}>
              <select name="agent" onChange={({ target }) => setAgent(target.value)}>
                <MindOptions />
              </select>
            </Field>
          )}
        </div>
      )}
      {!source && !conversation && <CallField agent={agent || null} />}
    </CommandForm>
  );
}

function CallField({ agent }: { agent: string | null }): ReactNode {
  const programs = useReading({ programs: { agent } }).data?.programs ?? [];
  const ids = new Set(programs.flatMap(({ manifest }) => manifest.functions.map(({ id }) => id)));
  return (
    ids.size > 0 && (
      <Field label={t.call} hint={t.callHint}>
        <select name="call">
          <option value="">{t.model}</option>
          {[...ids].map((id) => (
            <option key={id}>{id}</option>
          ))}
        </select>
      </Field>
    )
  );
}

function ScheduleFields({ held }: { held: Held }): ReactNode {
  const owners = useReading({ settings: {} }).data?.settings.find(({ key }) => key === "time_zone")?.value;
  return (
    <>
      <Field label={t.cron} hint={t.cronHint}>
        <input name="cron" className="mono" required autoCapitalize="off" defaultValue={held.cron} />
      </Field>
      <div className="columns narrow">
        <Field label={t.zone} optional>
          <input
            name="zone"
            list="zones"
            placeholder={String(owners ?? "")}
            defaultValue={held.time_zone ?? ""}
          />
        </Field>
        <Field label={t.starts} optional>
          <input name="starts" type="datetime-local" defaultValue={wallClock(held.starts)} />
        </Field>
      </div>
      <datalist id="zones">
        {Intl.supportedValuesOf("timeZone").map((zone) => (
          <option key={zone} value={zone} />
        ))}
      </datalist>
      <Field label={t.check} hint={t.checkHint} optional>
        <textarea name="check" className="mono" rows={1} spellCheck={false} defaultValue={held.check ?? ""} />
      </Field>
      <label className="check">
        <input name="network" type="checkbox" defaultChecked={held.network} />
        {t.network}
      </label>
      <label className="check">
        <input name="skip" type="checkbox" defaultChecked={held.skip_missed} />
        {t.skip}
      </label>
    </>
  );
}

function WebhookFields({ held }: { held: Held }): ReactNode {
  return (
    <>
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
          </>
        )}
      </Loaded>
      <Field label={t.rate} optional>
        <input name="rate" type="number" min={1} placeholder="1200" defaultValue={held.per_minute ?? ""} />
      </Field>
    </>
  );
}
