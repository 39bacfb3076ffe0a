import { useState, type ReactNode } from "react";
import { Link } from "wouter";
import { spelledOut } from "../content/inert";
import { DownloadButton } from "../design/buttons";
import { ConfirmButton } from "../design/commands";
import { Callout, When } from "../design/feedback";
import { Check, TextField } from "../design/fields";
import { CommandForm } from "../design/forms";
import { Card, Page } from "../design/layout";
import { Aside, Item, List, smallPrint } from "../design/lists";
import { moment, titled } from "../i18n/format";
import { messages } from "../i18n/messages";
import { titles } from "../i18n/titles";
import { variant } from "../wire/host";
import { useReading } from "../wire/readings";
import type { Backup, BackupsAnswer, HeldWork } from "../wire/schema";
import { SettingRows } from "./SettingRow";

const t = messages({
  take: ["Back up now", "立即备份"],
  leftOut: ["Left out, since it could not be read:", "无法读取，未包含："],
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
  line: (n: number) => [`After ledger line ${n}`, `账本第 ${n} 条之后`],
  about: [
    "A backup is one file with your chats, memories, settings and the agents' own folders.",
    "备份是一个文件，包含你的对话、记忆、设置以及智能体自己的文件夹。",
  ],
  key: ["Include the key that opens the secrets", "包含用于解开密钥的主密钥"],
  withKey: [
    "Whoever gets the file can then read every secret in it. Keep it as you would a password.",
    "拿到该文件的人就能读取其中的全部密钥。请像保管密码一样保管它。",
  ],
  withoutKey: [
    "Without it, a restore on another machine cannot open your secrets: each API key, bot token and sign-in must be entered again.",
    "若不包含，在其他机器上恢复时将无法解开密钥：每个 API 密钥、机器人令牌和登录都要重新输入。",
  ],
  elsewhere: ["Save it somewhere else", "保存到其他位置"],
  path: ["Full path of a new file on the host's machine", "宿主机器上新文件的完整路径"],
  taken: [
    "The backup is made. Download it, to keep a copy on another machine.",
    "备份已完成。请下载它，在另一台机器上保留一份。",
  ],
  unsound: ["Its record of events does not verify.", "其中的事件记录未通过校验。"],
  latest: ["Latest backup", "最近的备份"],
  never: ["None yet", "还没有"],
  moved: ["The file is no longer there", "该文件已不在原处"],
  automatic: ["Automatic backups", "自动备份"],
});

export default function BackupsPage(): ReactNode {
  return (
    <Page title={titles.backups} about={t.about} reading={useReading("backups")}>
      {(all) => (
        <>
          <Held held={all.held} />
          <List>
            <Latest {...all} />
            <BackUp />
          </List>
          <Card title={t.automatic}>
            <SettingRows keys={["backup.folder", "backup.hours", "backup.keep"]} />
          </Card>
          <List title={t.gaps} about={t.gapsAbout}>
            {all.gaps.map(({ from, to, after }) => (
              <Item
                key={to}
                title={`${moment(from)} – ${moment(to)}`}
                actions={<Link href={`/ledger?line=${after}`}>{t.line(after)}</Link>}
              />
            ))}
          </List>
        </>
      )}
    </Page>
  );
}

function Latest({ latest, bytes }: BackupsAnswer): ReactNode {
  const size = bytes == null ? t.moved : `${Math.max(bytes / 1e6, 0.1).toFixed(1)} MB`;
  return (
    <Item
      title={t.latest}
      notes={latest ? smallPrint(<When t={latest[0]} />, size, latest[1]) : smallPrint(t.never)}
      actions={bytes != null && <DownloadButton to="/api/backup" />}
    />
  );
}

function BackUp(): ReactNode {
  const [made, setMade] = useState<Backup>();
  const [withKey, setWithKey] = useState(false);
  const unsound = made?.verification.first_bad != null || made?.verification.damage != null;
  return (
    <CommandForm
      submit={t.take}
      command={(entries) => ({ back_up: { path: entries.optional("path"), with_key: withKey } })}
      onSend={() => setMade(undefined)}
      onDone={(answer) => setMade(variant(answer, "backed_up"))}
    >
      <Check label={t.key} hint={withKey ? t.withKey : t.withoutKey} checked={withKey} onValue={setWithKey} />
      <Aside title={t.elsewhere}>
        <TextField label={t.path} optional name="path" placeholder="/mnt/backups/abide.tar.gz" />
      </Aside>
      {made && (
        <Callout tone={unsound ? "bad" : made.left_out.length ? "warn" : "good"}>
          <p role="status">
            {t.taken} {unsound && t.unsound}
          </p>
          {made.left_out.map((file) => (
            <p key={file}>{`${t.leftOut} ${file}`}</p>
          ))}
        </Callout>
      )}
    </CommandForm>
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
    <List title={t.held} about={t.heldAbout} actions={held.length > 1 && decide()}>
      {held.map(({ run, task, operations }) => (
        <Item
          key={run}
          title={titled(task) || run}
          href={`/runs/${run}`}
          notes={smallPrint(...operations.map(({ tool, subject }) => `${tool} ${spelledOut(subject ?? "")}`))}
          actions={decide(run)}
        />
      ))}
    </List>
  );
}
