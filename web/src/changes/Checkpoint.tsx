import { useState, type ReactNode } from "react";
import { DialogButton } from "../design/Dialog";
import { Loaded } from "../design/feedback";
import { CommandForm } from "../design/forms";
import { shortOid } from "../i18n/format";
import { messages } from "../i18n/messages";
import { RunLink } from "../runs/RunLink";
import { Errand } from "../setup/Errand";
import { variant } from "../wire/host";
import { useSnapshot } from "../wire/readings";
import type { GitOid, RunId } from "../wire/schema";
import { Files } from "./Files";

const t = messages({
  restore: ["Restore", "恢复"],
  title: [(oid: string) => `Restore ${oid}`, (oid: string) => `恢复到 ${oid}`],
  consequence: [
    "The workspace becomes as it was at this checkpoint. Later changes are undone and later files are removed, your own too. Ignored and huge files are left alone.",
    "工作区将恢复为此检查点时的状态。之后的修改会被撤销，之后新增的文件会被删除，包括你自己的。被忽略的文件和超大文件不受影响。",
  ],
  undo: [
    "The workspace as it is now gets a checkpoint first, so you can come back to it.",
    "恢复之前会先为当前工作区建立检查点，因此可以再回到现在的状态。",
  ],
  found: ["This is the folder as that run found it.", "这是该运行开始修改之前的文件夹状态。"],
});

export function RestoreButton({ oid }: { oid: GitOid }): ReactNode {
  return (
    <DialogButton className="quiet" label={t.restore} title={t.title(shortOid(oid))}>
      {() => <Restoring oid={oid} />}
    </DialogButton>
  );
}

function Restoring({ oid }: { oid: GitOid }): ReactNode {
  const [run, setRun] = useState<RunId>();
  return run ? (
    <Errand run={run} />
  ) : (
    <CommandForm
      danger
      submit={t.restore}
      command={() => ({ restore_checkpoint: { oid } })}
      onDone={(answer) => setRun(variant(answer, "started")?.run)}
    >
      <p>{t.consequence}</p>
      <p className="muted">{t.undo}</p>
    </CommandForm>
  );
}

/** What one checkpoint changed. */
export function CheckpointView({ oid }: { oid: GitOid }): ReactNode {
  return (
    <Loaded reading={useSnapshot({ commit: { oid } })}>
      {({ run, previous }) => (
        <>
          <div className="row">
            <code>{shortOid(oid)}</code>
            <span className="clip grow">
              <RunLink run={run} by="task" />
            </span>
            <RestoreButton oid={oid} />
          </div>
          {previous ? <Files base={previous.oid} head={oid} /> : <p className="muted">{t.found}</p>}
        </>
      )}
    </Loaded>
  );
}
