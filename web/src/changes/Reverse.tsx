import type { ReactNode } from "react";
import { spelledOut } from "../content/inert";
import { DialogButton } from "../design/Dialog";
import { Badge, Callout, Loaded } from "../design/feedback";
import { CommandForm } from "../design/forms";
import { messages } from "../i18n/messages";
import { words } from "../i18n/vocabulary";
import { Errand } from "../setup/Errand";
import { variant } from "../wire/host";
import { useSnapshot } from "../wire/readings";
import type { Command, GitOid, Preview, Reversible } from "../wire/schema";
import { FileList, FileName } from "./Files";

const t = messages({
  restore: ["Restore", "恢复"],
  run: ["Undo this run", "撤销此运行"],
  restoring: [
    "The workspace becomes as it was before this. All changes since are undone, your own too.",
    "工作区将恢复为此前的状态。从那以后的修改会被撤销，包括你自己的。",
  ],
  undoing: [
    "Only what the agent did is reversed. Later work stays.",
    "只撤销智能体所做的更改，之后的工作会保留。",
  ],
  back: [
    "The workspace as it is now is saved first, so you can come back to it.",
    "会先保存当前的工作区，因此可以再回到现在的状态。",
  ],
  files: ["What happens to each file", "各文件将发生的变化"],
  nothing: ["No file would change", "没有文件会改变"],
  yours: ["Your own work", "你自己的修改"],
  losing: (n: number) => [
    `Files in which your own later work is undone: ${n}.`,
    `有 ${n} 个文件中你后来的修改会被撤销。`,
  ],
  conflicts: [
    "These have been changed in another way since, and stay as they are:",
    "这些文件后来另有改动，将保持原样：",
  ],
  unsaved: [
    "These are ignored or too large for a checkpoint, and stay as they are:",
    "这些文件被忽略或过大，不在检查点中，将保持原样：",
  ],
});

function commandFor(what: Reversible, from: GitOid): Command {
  if ("restore" in what) return { restore_checkpoint: { oid: what.restore, from } };
  return "change" in what ? { undo_checkpoint: { oid: what.change } } : { undo_run: what };
}

/** A restore or an undo, which first lists what it will do. */
export function ReverseButton({ what }: { what: Reversible }): ReactNode {
  const label = "restore" in what ? t.restore : "change" in what ? words.undo : t.run;
  return (
    <DialogButton className="quiet" label={label}>
      <Reversing what={what} label={label} />
    </DialogButton>
  );
}

function Reversing({ what, label }: { what: Reversible; label: string }): ReactNode {
  const reading = useSnapshot({ preview: what });
  const [preview, restoring] = [reading.data, "restore" in what];
  if (!preview) return <Loaded reading={reading} />;
  const effects = <Effects preview={preview} restoring={restoring} />;
  if (preview.files.length === 0) return effects;
  return (
    <CommandForm
      danger
      submit={label}
      command={() => commandFor(what, preview.from)}
      result={(answer) => <Errand run={variant(answer, "started")!.run} neutral={!!preview.conflicts[0]} />}
    >
      <p>{restoring ? t.restoring : t.undoing}</p>
      {effects}
      <p className="muted">{t.back}</p>
    </CommandForm>
  );
}

function Effects({ preview, restoring }: { preview: Preview; restoring: boolean }): ReactNode {
  const yours = new Set(restoring ? preview.yours : []);
  return (
    <>
      {yours.size > 0 && <Callout tone="warn">{t.losing(yours.size)}</Callout>}
      <h3>{preview.files.length ? t.files : t.nothing}</h3>
      <FileList files={preview.files.toSorted((a, b) => +yours.has(b.path) - +yours.has(a.path))}>
        {(file) => (
          <div key={file.path} className="row file">
            <FileName file={file}>{yours.has(file.path) && <Badge tone="warn">{t.yours}</Badge>}</FileName>
          </div>
        )}
      </FileList>
      {(["conflicts", "unsaved"] as const).map(
        (why) =>
          preview[why].length > 0 && (
            <Callout key={why} tone="warn" text={t[why]}>
              <pre className="bounded">{spelledOut(preview[why].join("\n"))}</pre>
            </Callout>
          ),
      )}
    </>
  );
}
