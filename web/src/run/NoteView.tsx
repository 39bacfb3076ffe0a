import { Eraser, Globe, Hand, Hourglass, OctagonPause, VolumeX } from "lucide-react";
import type { ReactNode } from "react";
import { ChangeRow } from "../changes/Checkpoint";
import { Said } from "../content/Media";
import { Callout, When } from "../design/feedback";
import { elapsed, moment } from "../i18n/format";
import { messages } from "../i18n/messages";
import { actions, rights, signalKinds, who, words } from "../i18n/vocabulary";
import { ApprovalCard } from "../limits/ApprovalCard";
import { FoundNote } from "../memory/Found";
import { useReading } from "../wire/readings";
import type { Note, OperationId } from "../wire/schema";
import { HostMessage } from "./HostMessage";
import { MindMessage } from "./MindMessage";

const t = messages({
  allow_once: ["Allowed once", "已允许一次"],
  allow_for_run: ["Allowed for this run", "已在本次运行中允许"],
  allow_always: ["Allowed from now on", "已始终允许"],
  deny: ["Denied", "已拒绝"],
  unanswered: ["Ended before anyone answered", "在答复前已结束"],
  waiting: ["Waiting for your approval", "等待你的批准"],
  marked: [
    "The agent has read text from outside, which could mislead it. From here on it asks you before some actions.",
    "智能体读取了外部文本，可能被其误导。从这里开始，部分操作会先询问你。",
  ],
  awaiting: (on: string, until: string) => [
    `Waits for a reply from ${on}, until ${until}`,
    `等待 ${on} 的回复，至 ${until}`,
  ],
  reply: (on: string) => [`${on} replied`, `${on} 已回复`],
  timeout: (on: string) => [`${on} did not reply in time`, `${on} 未按时回复`],
  left: (on: string) => [`Stopped waiting for ${on}`, `已不再等待 ${on}`],
  discarded: (n: number) => [
    `${n} changed ${n === 1 ? "file was" : "files were"} discarded, since this run's policy does not allow that.`,
    `此运行的策略不允许，已丢弃对 ${n} 个文件的更改。`,
  ],
  played: ["Played to its end.", "已播放完毕。"],
  cut: (ms: number) => [`Playback was stopped after ${ms} ms.`, `播放在 ${ms} 毫秒后停止。`],
  decided: (why: string) => [`The program's note: ${why}`, `程序的说明：${why}`],
  declined: ["The agent declined the request.", "智能体拒绝了这个请求。"],
  withheld: ["A reply was withheld by a mute.", "一条回复因静音而未送达。"],
  meanwhile: ["Sent while it worked", "在它工作期间发送"],
  steer: ["Steer", "引导"],
  retry: (at: string) => [`Next attempt at ${at}`, `${at} 再次尝试`],
  waited: (time: string) => [`waited ${time}`, `等待了 ${time}`],
  erased: [
    "Some of this run's text has been erased, and reads [erased].",
    "此运行的部分文本已被清除，显示为 [erased]。",
  ],
  unreadable: (seq: number) => [`Line ${seq} cannot be read.`, `第 ${seq} 行无法读取。`],
});

/** `among` holds the notes of the same turn, since some of them are shown as one. */
export function NoteView({ note, among }: { note: Note; among: Note[] }): ReactNode {
  if ("found" in note) {
    const { operation, found } = note.found;
    const given = among
      .filter((other) => "given" in other)
      .find((other) => other.given.operation === operation);
    return <FoundNote found={found} given={given?.given.hits} />;
  }
  if ("given" in note) {
    const { operation, hits } = note.given;
    const found = among.some((other) => "found" in other && other.found.operation === operation);
    return !found && <FoundNote given={hits} />;
  }
  if ("erased" in note)
    return note === among.find((other) => "erased" in other) && <Callout icon={Eraser}>{t.erased}</Callout>;
  if ("refused" in note) {
    const { error, retry_at } = note.refused;
    const next = retry_at ? t.retry(moment(retry_at)) : <code>{error.code}</code>;
    return (
      <Callout tone={retry_at ? "warn" : "bad"} text={error.message} note={next} remedy={error.remedy} />
    );
  }
  if ("waiting" in note) {
    const { operation, questions, answered, decision, t: asked } = note.waiting;
    if (answered == null) return <OpenApproval operation={operation} />;
    return (
      <Callout icon={Hand}>
        <strong>{decision ? t[decision] : t.unanswered}</strong>
        {questions.map(
          ({ need }) => ` · ${rights[need.right]}${need.object === "*" ? "" : ` ${need.object}`}`,
        )}
        <span className="muted"> · {t.waited(elapsed(answered - asked))}</span>
      </Callout>
    );
  }
  if ("arrived" in note) {
    const { by, from, said, t: at, kind, session, handback } = note.arrived;
    const sent = { text: said ?? words.unknown, at, run: session, handback };
    if (by === "host") return <HostMessage {...sent} />;
    if (by !== "user")
      return <MindMessage {...sent} kind={kind ? signalKinds[kind] : t.steer} from={from ?? words.unknown} />;
    return (
      <div className="message">
        <Said text={sent.text} />
        <p className="muted small">
          {t.meanwhile} · <When t={at} />
        </p>
      </div>
    );
  }
  if ("controlled" in note) {
    const { action, by, t: at } = note.controlled;
    return <Callout icon={OctagonPause} title={actions[action]} note={`${who(by)} · ${moment(at)}`} />;
  }
  if ("remark" in note)
    return <Callout tone="warn" icon={note.remark.waiting ? Hourglass : undefined} {...note.remark} />;
  if ("decided" in note) return <p className="muted small prose">{t.decided(note.decided.text)}</p>;
  if ("declined" in note) return <Callout tone="warn">{t.declined}</Callout>;
  if ("marked" in note) return <Callout icon={Globe}>{t.marked}</Callout>;
  if ("withheld" in note) return <Callout tone="warn" icon={VolumeX} text={t.withheld} />;
  if ("awaiting_reply" in note) {
    const { on, until, t: began, ended } = note.awaiting_reply;
    return (
      <Callout tone={!ended || ended.by === "timeout" ? "warn" : "plain"} icon={Hourglass}>
        {ended ? t[ended.by](on) : t.awaiting(on, moment(until))}
        {ended && <span className="muted"> · {t.waited(elapsed(ended.t - began))}</span>}
      </Callout>
    );
  }
  if ("checkpointed" in note) return <ChangeRow oid={note.checkpointed.oid} />;
  if ("played" in note) return <Callout>{note.played.whole ? t.played : t.cut(note.played.ms)}</Callout>;
  if ("discarded" in note) return <Callout tone="warn">{t.discarded(note.discarded.count)}</Callout>;
  return <Callout tone="bad" title={t.unreadable(note.unreadable.at)} text={note.unreadable.cause} />;
}

function OpenApproval({ operation }: { operation: OperationId }): ReactNode {
  const approval = useReading("approvals").data?.approvals.find((open) => open.operation === operation);
  if (!approval) return <Callout tone="warn" icon={Hand} text={t.waiting} />;
  return <ApprovalCard approval={approval} inRun />;
}
