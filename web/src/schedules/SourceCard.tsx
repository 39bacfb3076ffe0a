import { AlarmClock, CalendarClock, FolderSearch, Webhook } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { spelledOut } from "../content/inert";
import { Copyable } from "../design/buttons";
import { CommandButton, ConfirmButton } from "../design/commands";
import { EditButton } from "../design/Editing";
import { Badge, Callout, When } from "../design/feedback";
import { badges, Facts, Item, Lazy, smallPrint } from "../design/lists";
import { RemedyAction } from "../design/Remedy";
import { firing } from "../i18n/format";
import { messages } from "../i18n/messages";
import { titles } from "../i18n/titles";
import { who, words } from "../i18n/vocabulary";
import { ScopeName } from "../limits/scopes";
import { programsAt } from "../programs/names";
import { toRun } from "../runs/RunLink";
import type { Firing, Source } from "../wire/schema";
import { Events } from "./Events";
import { Times } from "./Pickers";
import { SourceForm } from "./SourceForm";
import { Subscriptions } from "./Subscriptions";
import { inWords, kindOf, termsOf } from "./triggers";

const t = messages({
  alarm: (at: string) => [`Once, on ${at}`, `仅一次：${at}`],
  watch: (path: string) => [`When ${path} changes`, `${path} 变化时`],
  webhook: ["When its webhook is called", "Webhook 被调用时"],
  fire: ["Fire now", "立即触发"],
  instead: ["It fires now instead of later.", "立即触发，之后不再触发。"],
  besides: ["It fires now, and still at its own times.", "立即触发一次，原定时间照常触发。"],
  removing: [
    "It never fires again, and a follow-up that waits for it is withdrawn.",
    "它将不再触发，等待它的跟进事项会被撤回。",
  ],
  noSecret: (name: string) => [
    `Not working: its secret ${name} is gone. Store it again, or choose another.`,
    `无法工作：密钥 ${name} 已不存在。请重新保存，或改用其他密钥。`,
  ],
  failing: ["Its last run failed", "上次运行失败"],
  next: ["Next", "接下来"],
  details: ["Earlier results and details", "更早的结果和详情"],
  events: ["All its events", "它的全部事件"],
  check: ["Only if this changes", "仅在其输出变化时"],
  signed: ["Signed with", "签名密钥"],
  wakes: ["Answers in", "回复位置"],
  calls: ["Calls", "调用"],
  maker: ["Made by", "创建者"],
});
const icons = { schedule: CalendarClock, alarm: AlarmClock, watch: FolderSearch, webhook: Webhook };
const outcomes = badges({
  open: ["Under way", "进行中"],
  answered: ["Answered", "已回复", "good"],
  quiet: ["Nothing to tell", "无需告知"],
  sent_by_host: ["Sent as written", "已按原文发送", "warn"],
  failed: ["Failed", "失败", "bad"],
  stopped: ["Stopped", "已停止"],
  skipped: ["Skipped", "已跳过"],
});

export function Result({ due, outcome, run, conversation, reason, remedy, reply }: Firing): ReactNode {
  return (
    <div className="stack tight">
      {smallPrint(
        outcomes[outcome ?? "open"],
        <When t={due} as={firing} />,
        conversation && <Link href={`/chat/${conversation}`}>{words.openChat}</Link>,
        toRun(run),
      )}
      {(reason ?? reply) && <p className="clamp">{reason ?? reply}</p>}
      <RemedyAction remedy={remedy} />
    </div>
  );
}

export function SourceCard({ source }: { source: Source }): ReactNode {
  const { id, task, paused, next, made_by, call, rule, fault, url } = source;
  const [latest, ...earlier] = source.firings;
  const kind = kindOf(source.trigger);
  const { at, path, time_zone, check, secret } = termsOf(source.trigger);
  const Icon = icons[kind];
  const when = rule
    ? `${inWords(rule)} · ${time_zone}`
    : at
      ? t.alarm(firing(at))
      : path
        ? t.watch(spelledOut(path))
        : t.webhook;
  return (
    <Item
      card
      title={task}
      notes={smallPrint(
        <span className="row">
          <Icon />
          {when}
        </span>,
        rule && next[0] && `${t.next}: ${firing(next[0])}`,
        paused != null && <Badge tone="warn">{words.paused}</Badge>,
        fault === "failing" && latest?.outcome !== "failed" && <Badge tone="bad">{t.failing}</Badge>,
      )}
      actions={
        <>
          {(kind === "alarm" || kind === "schedule") && (
            <CommandButton
              label={t.fire}
              command={{ fire_source: { source: id } }}
              title={rule ? t.besides : t.instead}
            />
          )}
          <CommandButton
            label={paused == null ? words.pause : words.resume}
            command={{ change_source: { source: id, paused: paused == null } }}
          />
          <EditButton className="" thing={{ source: id }}>
            <SourceForm source={source} />
          </EditButton>
          <ConfirmButton
            command={{ remove_source: { source: id } }}
            removes={{ source: id }}
            consequence={t.removing}
          />
        </>
      }
    >
      {paused && <Callout tone="warn">{paused}</Callout>}
      {fault && fault !== "failing" && (
        <Callout
          tone="bad"
          text={t.noSecret(fault.missing_secret)}
          link={[`/secrets?name=${fault.missing_secret}`, titles.secrets]}
        />
      )}
      {url && <Copyable text={url} />}
      {latest && <Result {...latest} />}
      <Lazy title={t.details}>
        <div className="stack">
          {earlier.map((it, place) => (
            <Result key={place} {...it} />
          ))}
          <Facts
            rows={{
              [t.next]: next.length > 1 && <Times times={next} />,
              [t.check]: check && <pre>{spelledOut(check)}</pre>,
              [t.signed]: secret,
              [words.agent]: <ScopeName scope={{ agent: source.agent }} />,
              [t.maker]: who(made_by),
              [t.calls]: call && <Link href={programsAt(source.agent, "", { function: call })}>{call}</Link>,
              [t.wakes]: !call && <Subscriptions source={source} />,
            }}
          />
          <Lazy title={t.events}>
            <Events source={id} />
          </Lazy>
        </div>
      </Lazy>
    </Item>
  );
}
