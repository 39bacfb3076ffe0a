import { OctagonX } from "lucide-react";
import type { ReactNode } from "react";
import { DialogButton } from "../design/Dialog";
import { Badge, Callout, Loaded, When } from "../design/feedback";
import { CommandButton } from "../design/forms";
import { Aside } from "../design/lists";
import { count } from "../i18n/format";
import { messages } from "../i18n/messages";
import { actions, who, words } from "../i18n/vocabulary";
import { useReading } from "../wire/readings";
import type { Control } from "../wire/schema";
import { ControlForm } from "./ControlForm";
import { ScopeName } from "./scopes";

const t = messages({
  add: ["Pause or block…", "暂停或阻止…"],
  stopAll: ["Stop everything", "全部停止"],
  stopAllAbout: [
    "Aborts every run, and refuses new work until you lift the block.",
    "中止所有运行，并在你解除之前拒绝新的工作。",
  ],
  earlier: ["Earlier stops and holds", "以往的停止和挂起"],
  lift: ["Lift", "解除"],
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
        {(close) => (
          <>
            <ControlForm onDone={close} />
            <Earlier />
          </>
        )}
      </DialogButton>
      <CommandButton className="danger" command="stop_everything" title={t.stopAllAbout}>
        <OctagonX />
        {t.stopAll}
      </CommandButton>
    </>
  );
}

export function ControlRow({ control }: { control: Control }): ReactNode {
  return (
    <div className="stack tight">
      <div className="row wrap">
        <Badge tone={holds(control) ? "warn" : "plain"}>{actions[control.action]}</Badge>
        <span className="grow">
          <strong>
            <ScopeName scope={control.target} />
          </strong>{" "}
          <span className="muted small">· {who(control.source)}</span>
        </span>
        {control.lifted != null && (
          <span className="muted small">
            {t.lifted} <When t={control.lifted} />
          </span>
        )}
        {holds(control) && (
          <CommandButton command={{ lift: { control: control.id } }}>{t.lift}</CommandButton>
        )}
      </div>
      {control.reason && <p className="prose">{control.reason}</p>}
      <ol className="stages">
        <li data-reached>
          <span>{t.requested}</span>
          <When t={control.requested} />
        </li>
        {STAGES.filter((stage) => control.action !== "mute" || stage === "accepted").map((stage) => {
          const at = control[stage];
          return (
            <li key={stage} data-reached={at != null}>
              <span>{t[stage]}</span>
              {at != null
                ? `+${count(at - control.requested)} ms`
                : control.unknown.length
                  ? words.unknown
                  : t.notYet}
            </li>
          );
        })}
      </ol>
      {control.running.length > 0 && (
        <Callout tone="warn">
          {t.running} <code>{control.running.join(", ")}</code>
        </Callout>
      )}
      {control.unknown.length > 0 && (
        <Callout tone="bad">
          {t.unknown} <code>{control.unknown.join(", ")}</code>
        </Callout>
      )}
    </div>
  );
}

function Earlier(): ReactNode {
  return (
    <Loaded reading={useReading("controls")}>
      {({ controls }) =>
        !controls.every(holds) && (
          <Aside title={t.earlier}>
            <div className="items">
              {controls
                .filter((control) => !holds(control))
                .map((control) => (
                  <ControlRow key={control.id} control={control} />
                ))}
            </div>
          </Aside>
        )
      }
    </Loaded>
  );
}
