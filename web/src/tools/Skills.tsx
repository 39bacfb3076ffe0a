import { useState, type ReactNode } from "react";
import { spelledOut } from "../content/inert";
import { Callout, Loaded } from "../design/feedback";
import { FormButton, TextField } from "../design/fields";
import { CommandButton, ConfirmButton } from "../design/forms";
import { badges, Item, List, smallPrint } from "../design/lists";
import { messages } from "../i18n/messages";
import { ScopeName } from "../limits/scopes";
import { Errand } from "../setup/Errand";
import { AudienceField } from "../team/minds";
import { variant } from "../wire/host";
import { useReading } from "../wire/readings";
import type { OutsideShelf, RunId, ShelvedSkill } from "../wire/schema";
import { UsageButton } from "./UsageButton";

const t = messages({
  title: ["Skills", "技能"],
  add: ["Install a skill", "安装技能"],
  install: ["Install", "安装"],
  source: ["Source", "来源"],
  sourceHint: [
    "The full path of a folder or an archive on the host's machine, or the URL of an archive or a git repository. Skills of the same name are replaced.",
    "宿主机器上文件夹或压缩包的完整路径，或者压缩包、git 仓库的网址。同名技能会被替换。",
  ],
  auditAll: ["Audit the changed ones", "审查有变动的技能"],
  empty: [
    "No skill yet. A skill is a folder of instructions and scripts, which an agent reads when it needs them.",
    "还没有技能。技能是包含说明和脚本的文件夹，智能体会在需要时读取。",
  ],
  linked: ["A linked folder", "关联的文件夹"],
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

const audits = badges({
  unaudited: ["Not audited", "未审查", "warn"],
  stale: ["Changed since its audit", "审查之后已更改", "warn"],
  clean: ["Clean", "未见问题", "good"],
  caution: ["Caution", "需要注意", "warn"],
  dangerous: ["Dangerous", "危险", "bad"],
});

export function Skills(): ReactNode {
  const [install, setInstall] = useState<RunId>();
  return (
    <Loaded reading={useReading("skills")}>
      {({ skills, outside }) => (
        <>
          {install && <Errand key={install} run={install} neutral />}
          <List
            title={t.title}
            empty={t.empty}
            actions={
              <>
                <UsageButton what="skills" />
                {skills.some(({ audit }) => audit.state !== "audited") && (
                  <CommandButton command={{ audit_skill: {} }}>{t.auditAll}</CommandButton>
                )}
                <FormButton
                  label={t.linking}
                  submit={t.link}
                  command={(entries) => ({ add_shelf: { path: entries.text("path") } })}
                >
                  <TextField label={t.path} hint={t.none} name="path" />
                </FormButton>
                <FormButton
                  adds
                  className="primary"
                  label={t.add}
                  submit={t.install}
                  command={(entries) => ({
                    install_skill: { source: entries.text("source"), agent: entries.optional("agent") },
                  })}
                  onDone={(answer) => setInstall(variant(answer, "started")?.run)}
                >
                  <TextField label={t.source} hint={t.sourceHint} name="source" />
                  <AudienceField />
                </FormButton>
              </>
            }
          >
            {skills.map((skill) => (
              <SkillItem
                key={JSON.stringify([skill.name, skill.shelf])}
                skill={skill}
                href={`/skills/${skill.name}`}
              />
            ))}
            {outside.map((shelf) => (
              <Linked key={shelf.path} shelf={shelf} />
            ))}
          </List>
        </>
      )}
    </Loaded>
  );
}

export function SkillItem(props: {
  skill: ShelvedSkill;
  href?: string;
  actions?: ReactNode;
  children?: ReactNode;
}): ReactNode {
  const { skill, children, ...rest } = props;
  const { name, description, shelf, audit } = skill;
  return (
    <Item
      {...rest}
      title={name}
      marks={audits[audit.state === "audited" ? audit.verdict : audit.state]}
      notes={smallPrint(shelf !== "home" && "outside" in shelf ? shelf.outside : <ScopeName scope={shelf} />)}
    >
      <p>{spelledOut(description)}</p>
      {children}
    </Item>
  );
}

function Linked({ shelf: { path, unloadable } }: { shelf: OutsideShelf }): ReactNode {
  return (
    <Item
      title={path}
      notes={smallPrint(t.linked)}
      actions={
        <>
          <CommandButton className="quiet" command="scan_shelves">
            {t.scan}
          </CommandButton>
          <ConfirmButton command={{ remove_shelf: { path } }} label={t.unlink} consequence={t.unlinking} />
        </>
      }
    >
      {unloadable.map(({ place, line, cause }) => (
        <Callout key={place} tone="warn">
          <code>{spelledOut(line == null ? place : `${place}/SKILL.md:${line}`)}</code> {t.unloadable} {cause}
        </Callout>
      ))}
    </Item>
  );
}
