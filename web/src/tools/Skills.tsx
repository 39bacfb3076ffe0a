import { Plus } from "lucide-react";
import type { ReactNode } from "react";
import { spelledOut } from "../content/inert";
import { CommandButton, ConfirmButton } from "../design/commands";
import { Callout } from "../design/feedback";
import { named, TextField } from "../design/fields";
import { FormButton } from "../design/forms";
import { badges, Item, List, smallPrint, type ItemProps } from "../design/lists";
import { messages } from "../i18n/messages";
import { words } from "../i18n/vocabulary";
import { ScopeName } from "../limits/scopes";
import { useErrand } from "../setup/Errand";
import { AudienceField } from "../team/minds";
import { useReading } from "../wire/readings";
import type { OutsideShelf, ShelvedSkill } from "../wire/schema";
import { UsageButton } from "./UsageButton";

const t = messages({
  title: ["Skills", "技能"],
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
  const [errand, follow] = useErrand({ neutral: true });
  const reading = useReading("skills");
  const { skills = [], outside = [] } = reading.data ?? {};
  return (
    <>
      {errand}
      <List
        reading={reading}
        title={t.title}
        empty={t.empty}
        actions={
          <>
            <UsageButton what="skills" />
            {skills.some(({ audit }) => audit.state !== "audited") && (
              <CommandButton label={t.auditAll} command={{ audit_skill: {} }} />
            )}
            <FormButton
              label={t.linking}
              submit={t.link}
              command={(entries) => ({ add_shelf: { path: entries.text("path") } })}
            >
              <TextField label={words.hostPath} hint={t.none} name="path" />
            </FormButton>
            <FormButton
              icon={Plus}
              className="primary"
              label={words.installSkill}
              submit={t.install}
              command={(entries) => ({
                install_skill: { source: entries.text("source"), agent: entries.optional("agent") },
              })}
              onDone={follow}
            >
              <TextField {...named(t, "source")} />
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
  );
}

export function SkillItem({
  skill,
  children,
  ...rest
}: { skill: ShelvedSkill } & Partial<ItemProps>): ReactNode {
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
          <CommandButton label={t.scan} className="quiet" command="scan_shelves" />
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
