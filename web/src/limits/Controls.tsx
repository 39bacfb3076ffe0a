import { OctagonX } from "lucide-react";
import type { ReactNode } from "react";
import { CommandButton } from "../design/commands";
import { DialogButton } from "../design/Dialog";
import { Badge, Callout, When } from "../design/feedback";
import { Aside, Item, Items, smallPrint } from "../design/lists";
import { count, moment } from "../i18n/format";
import { messages } from "../i18n/messages";
import { actions, who, words } from "../i18n/vocabulary";
import { useReading } from "../wire/readings";
import type { Control } from "../wire/schema";
import { ControlForm } from "./ControlForm";
import { ScopeName } from "./scopes";

const t = messages({
  add: ["Pause or block…", "暂停或阻止…"],
  stopAllAbout: [
    "Aborts every run, and refuses new work until you lift the block.",
    "中止所有运行，并在你解除之前拒绝新的工作。",
  ],
  earlier: ["Earlier stops and holds", "以往的停止和挂起"],
  lifted: ["Lifted", "已解除"],
  requested: ["Requested", "已请求"],
  accepted: ["Accepted", "已接受"],
  stopped: ["Stopped", "已停止"],
  cleaned: ["Cleaned up", "已清理"],
  notYet: ["not yet", "尚未完成"],
  running: ["Still running:", "仍在运行："],
  unknown: ["Nobody saw these stop:", "未能确认以下操作已停止："],
});

const STAGES = ["accepted", "stopped", "cleaned"] as const;

function holds({ action, lifted }: Control): boolean {
  return lifted == null && (action === "block" || action === "pause" || action === "mute");
}

/** Stopping everything asks no second question: a stop must be quick. */
export function Stopping(): ReactNode {
  return (
    <>
      <DialogButton label={t.add}>
        <ControlForm />
        <Earlier />
      </DialogButton>
      <CommandButton
        icon={OctagonX}
        label={words.stopAll}
        className="danger"
        command="stop_everything"
        title={t.stopAllAbout}
      />
    </>
  );
}

export function ControlRow({ control }: { control: Control }): ReactNode {
  const unreached = control.unknown.length ? words.unknown : t.notYet;
  return (
    <Item
      title={<ScopeName scope={control.target} />}
      marks={<Badge tone={holds(control) ? "warn" : "plain"}>{actions[control.action]}</Badge>}
      notes={smallPrint(
        who(control.source),
        control.lifted != null && `${t.lifted} ${moment(control.lifted)}`,
      )}
      actions={
        holds(control) && <CommandButton label={words.lift} command={{ lift: { control: control.id } }} />
      }
    >
      {control.reason && <p className="prose">{control.reason}</p>}
      <ol className="stages">
        <li data-reached>
          <span>{t.requested}</span>
          <When t={control.requested} />
        </li>
        {STAGES.filter((stage) => control.action !== "mute" || stage === "accepted").map((stage) => (
          <li key={stage} data-reached={control[stage] != null}>
            <span>{t[stage]}</span>
            {control[stage] == null ? unreached : `+${count(control[stage] - control.requested)} ms`}
          </li>
        ))}
      </ol>
      {control.running.length > 0 && (
        <Callout tone="warn" text={t.running} note={control.running.join(", ")} />
      )}
      {control.unknown.length > 0 && (
        <Callout tone="bad" text={t.unknown} note={control.unknown.join(", ")} />
      )}
    </Item>
  );
}

function Earlier(): ReactNode {
  const reading = useReading("controls");
  const rows = reading.data?.controls.flatMap((it) =>
    holds(it) ? [] : <ControlRow key={it.id} control={it} />,
  );
  return (
    rows?.length !== 0 && (
      <Aside title={t.earlier}>
        <Items reading={reading}>{rows}</Items>
      </Aside>
    )
  );
}
