import { BookOpen } from "lucide-react";
import { useState, type ReactNode } from "react";
import { Link, useParams } from "wouter";
import { spelledOut } from "../content/inert";
import { AddButton } from "../design/Dialog";
import { Callout, Empty, Loaded } from "../design/feedback";
import { CommandButton, CommandForm, ConfirmButton, Field } from "../design/forms";
import { Card, Page } from "../design/layout";
import { messages } from "../i18n/messages";
import { titles } from "../i18n/titles";
import { Errand } from "../setup/Errand";
import { AudienceField } from "../team/minds";
import { variant } from "../wire/host";
import { useReading } from "../wire/readings";
import type { OutsideShelf, RunId } from "../wire/schema";
import { AuditBadge, ShelfName } from "./audits";
import { SkillPage } from "./SkillPage";

const t = messages({
  about: [
    "Instructions and scripts that an agent reads when it needs them.",
    "智能体在需要时读取的说明和脚本。",
  ],
  add: ["Install a skill", "安装技能"],
  install: ["Install", "安装"],
  source: ["Source", "来源"],
  sourceHint: [
    "The full path of a folder or an archive on the host's machine, or the URL of an archive or a git repository. Skills of the same name are replaced.",
    "宿主机器上文件夹或压缩包的完整路径，或者压缩包、git 仓库的网址。同名技能会被替换。",
  ],
  auditAll: ["Audit the changed ones", "审查有变动的技能"],
  empty: ["No skill yet", "还没有技能"],
  hint: [
    "Install one, or link a folder of skills that you keep.",
    "安装一个，或关联你自己存放技能的文件夹。",
  ],
  outside: ["Linked folders", "关联的文件夹"],
  none: [
    "Skills in a linked folder are used where they lie, and never changed.",
    "关联文件夹中的技能会就地使用，不会被修改。",
  ],
  linking: ["Link a folder", "关联文件夹"],
  link: ["Link", "关联"],
  path: ["Full path on the host's machine", "宿主机器上的完整路径"],
  scan: ["Look for changes", "检查变动"],
  unlink: ["Unlink", "取消关联"],
  unlinking: [
    "Later runs no longer get its skills. The folder stays as it is.",
    "之后的运行将不再使用其中的技能。文件夹保持不变。",
  ],
  unloadable: ["cannot be loaded.", "无法加载。"],
});

export function SkillsPage(): ReactNode {
  const { name } = useParams<{ name?: string }>();
  const reading = useReading("skills");
  const [install, setInstall] = useState<RunId>();
  if (name) return <SkillPage key={name} name={name} />;
  return (
    <Page
      title={titles.skills}
      about={t.about}
      actions={
        <>
          {reading.data?.skills.some(({ audit }) => audit.state !== "audited") && (
            <CommandButton command={{ audit_skill: {} }}>{t.auditAll}</CommandButton>
          )}
          <AddButton label={t.add}>
            {(close) => (
              <CommandForm
                submit={t.install}
                command={(entries) => ({
                  install_skill: { source: entries.text("source"), agent: entries.optional("agent") },
                })}
                onDone={(answer) => {
                  setInstall(variant(answer, "started")?.run);
                  close();
                }}
              >
                <Field label={t.source} hint={t.sourceHint}>
                  <input name="source" required autoCapitalize="off" />
                </Field>
                <AudienceField />
              </CommandForm>
            )}
          </AddButton>
        </>
      }
    >
      {install && <Errand key={install} run={install} neutral />}
      <Loaded reading={reading}>
        {({ skills, outside }) => (
          <>
            <Card>
              {skills.length === 0 && <Empty icon={BookOpen} title={t.empty} hint={t.hint} />}
              <div className="items">
                {skills.map(({ name, description, shelf, audit }) => (
                  <div key={JSON.stringify([name, shelf])} role="group" aria-label={name}>
                    <div className="row wrap">
                      <Link href={`/skills/${name}`}>
                        <strong>{name}</strong>
                      </Link>
                      <AuditBadge audit={audit} />
                      <span className="muted small">
                        <ShelfName shelf={shelf} />
                      </span>
                    </div>
                    <p className="muted">{spelledOut(description)}</p>
                  </div>
                ))}
              </div>
            </Card>
            <Outside shelves={outside} />
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Outside({ shelves }: { shelves: OutsideShelf[] }): ReactNode {
  return (
    <Card
      title={t.outside}
      actions={
        <div className="row">
          {shelves.length > 0 && (
            <CommandButton className="quiet" command="scan_shelves">
              {t.scan}
            </CommandButton>
          )}
          <AddButton quiet label={t.linking}>
            {(close) => (
              <CommandForm
                submit={t.link}
                onDone={close}
                command={(entries) => ({ add_shelf: { path: entries.text("path") } })}
              >
                <Field label={t.path} hint={t.none}>
                  <input name="path" required autoCapitalize="off" />
                </Field>
              </CommandForm>
            )}
          </AddButton>
        </div>
      }
    >
      <div className="items">
        {shelves.length === 0 && <p className="muted">{t.none}</p>}
        {shelves.map(({ path, unloadable }) => (
          <div key={path} className="stack tight">
            <div className="row">
              <code className="grow">{path}</code>
              <ConfirmButton
                command={{ remove_shelf: { path } }}
                label={t.unlink}
                consequence={t.unlinking}
              />
            </div>
            {unloadable.map(({ place, line, cause }) => (
              <Callout key={place} tone="warn">
                <code>
                  {spelledOut(place)}
                  {line != null && `/SKILL.md:${line}`}
                </code>{" "}
                {t.unloadable} {cause}
              </Callout>
            ))}
          </div>
        ))}
      </div>
    </Card>
  );
}
