import { useState, type ReactNode } from "react";
import { Link } from "wouter";
import { spelledOut } from "../content/inert";
import { DialogButton } from "../design/Dialog";
import { Callout, Loaded, When } from "../design/feedback";
import { CommandForm, ConfirmButton, Field } from "../design/forms";
import { Card, Page } from "../design/layout";
import { count, titled } from "../i18n/format";
import { messages } from "../i18n/messages";
import { titles } from "../i18n/titles";
import { variant } from "../wire/host";
import { useReading } from "../wire/readings";
import type { Backup, HeldWork } from "../wire/schema";
import { SettingRows } from "./SettingRow";

const t = messages({
  about: [
    "Copies of this home, and what a restore has left for you to decide.",
    "此主目录的副本，以及恢复之后有待你决定的事。",
  ],
  take: ["Back up now", "立即备份"],
  path: ["Full path of a new file on the host's machine", "宿主机器上新文件的完整路径"],
  key: ["With the key that unseals the secrets", "包含用于解开密钥的主密钥"],
  taken: [
    (bytes: string, lines: string) => `Written: ${bytes} bytes, with ${lines} ledger lines.`,
    (bytes: string, lines: string) => `已写入 ${bytes} 字节，含 ${lines} 条账本记录。`,
  ],
  unsound: ["Its ledger does not verify.", "其中的账本未通过校验。"],
  leftOut: ["Left out, since it could not be read:", "无法读取，未包含："],
  latest: ["Latest backup", "最近的备份"],
  never: ["This home has no record of a backup.", "此主目录没有备份记录。"],
  held: ["Held since the restore", "恢复后挂起的工作"],
  heldAbout: [
    "This was pending in the backup, or fell due in the gap. It may have been done already.",
    "这些工作在备份时尚未完成，或在空档期内到期，可能已经执行过。",
  ],
  release: ["Release", "放行"],
  releaseAll: ["Release all", "全部放行"],
  releasing: [
    "It goes on, and does again whatever was done in the gap.",
    "它将继续执行，空档期内做过的事会再做一次。",
  ],
  drop: ["Drop", "放弃"],
  dropAll: ["Drop all", "全部放弃"],
  dropping: [
    "It is aborted, and its pending actions become unknown effects.",
    "它将被中止，未完成的操作会记为结果未知。",
  ],
  gaps: ["Gaps", "空档期"],
  gapsAbout: [
    "The home knows nothing of the time between a backup and its restore. What was stopped, revoked or erased in it is back.",
    "主目录对备份与恢复之间发生的事一无所知。其间停止、撤销或清除的内容都已复原。",
  ],
  line: [(n: number) => `After ledger line ${n}`, (n: number) => `账本第 ${n} 条之后`],
});

export function BackupsPage(): ReactNode {
  return (
    <Page
      title={titles.backups}
      about={t.about}
      actions={
        <DialogButton className="primary" label={t.take} title={t.take}>
          {() => <BackupForm />}
        </DialogButton>
      }
    >
      <Loaded reading={useReading("backups")}>
        {({ latest, gaps, held }) => (
          <>
            {held.length > 0 && <Held held={held} />}
            {gaps.length > 0 && (
              <Card title={t.gaps}>
                <div className="items">
                  <p className="muted">{t.gapsAbout}</p>
                  {gaps.map(({ from, to, after }) => (
                    <div key={to} className="row wrap">
                      <span className="lead">
                        <When t={from} /> – <When t={to} />
                      </span>
                      <Link className="small" href={`/ledger?line=${after}`}>
                        {t.line(after)}
                      </Link>
                    </div>
                  ))}
                </div>
              </Card>
            )}
            <Card title={t.latest}>
              <p className="padded ruled">
                {latest ? (
                  <>
                    <When t={latest[0]} /> · <code>{latest[1]}</code>
                  </>
                ) : (
                  t.never
                )}
              </p>
              <SettingRows scope="home" keys={["backup.folder", "backup.hours", "backup.keep"]} />
            </Card>
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Held({ held }: { held: HeldWork[] }): ReactNode {
  const decide = (run?: string): ReactNode => (
    <>
      <ConfirmButton
        command={{ release_held: { run } }}
        label={run ? t.release : t.releaseAll}
        consequence={t.releasing}
      />
      <ConfirmButton
        command={{ drop_held: { run } }}
        label={run ? t.drop : t.dropAll}
        consequence={t.dropping}
      />
    </>
  );
  return (
    <Card title={t.held} actions={held.length > 1 && decide()}>
      <div className="items">
        <p className="muted">{t.heldAbout}</p>
        {held.map(({ run, task, operations }) => (
          <div key={run} className="row wrap">
            <div className="lead">
              <Link href={`/runs/${run}`}>{titled(task) || run}</Link>
              {operations.map(({ operation, tool, subject }) => (
                <p key={operation} className="mono muted">
                  {tool} {spelledOut(subject ?? "")}
                </p>
              ))}
            </div>
            {decide(run)}
          </div>
        ))}
      </div>
    </Card>
  );
}

function BackupForm(): ReactNode {
  const [backup, setBackup] = useState<Backup>();
  if (backup) {
    const { bytes, verification, left_out } = backup;
    const unsound = verification.first_bad != null || verification.damage != null;
    return (
      <Callout tone={unsound ? "bad" : left_out.length ? "warn" : "good"}>
        <p role="status">
          {t.taken(count(bytes), count(verification.lines))} {unsound && t.unsound}
        </p>
        {left_out.map((file) => (
          <p key={file}>
            {t.leftOut} <code>{file}</code>
          </p>
        ))}
      </Callout>
    );
  }
  return (
    <CommandForm
      submit={t.take}
      command={(entries) => ({
        back_up: { path: entries.text("path"), with_key: entries.text("key") !== "" },
      })}
      onDone={(answer) => setBackup(variant(answer, "backed_up"))}
    >
      <Field label={t.path}>
        <input name="path" required autoCapitalize="off" placeholder="/mnt/backups/abide.tar.gz" />
      </Field>
      <label className="check">
        <input name="key" type="checkbox" />
        {t.key}
      </label>
    </CommandForm>
  );
}
