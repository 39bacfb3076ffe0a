import type { ReactNode } from "react";
import { Link, Redirect, useParams } from "wouter";
import { spelledOut } from "../content/inert";
import { StoredText } from "../content/StoredText";
import { CommandButton, ConfirmButton } from "../design/commands";
import { LinkedDialog } from "../design/Dialog";
import { Badge, Callout, When } from "../design/feedback";
import { Picker } from "../design/fields";
import { Page } from "../design/layout";
import { badges, Facts, Item, List, smallPrint } from "../design/lists";
import { shortOid } from "../i18n/format";
import { messages } from "../i18n/messages";
import { titles } from "../i18n/titles";
import { words } from "../i18n/vocabulary";
import { useAddress } from "../shell/address";
import { useReading, useSnapshot } from "../wire/readings";
import type { ShelvedSkill } from "../wire/schema";
import { SkillItem } from "./Skills";
import { UsageButton } from "./UsageButton";

const t = messages({
  missing: ["There has been no skill of this name", "没有这个名称的技能"],
  gone: [
    "It is not installed any more. Its versions and usage stay.",
    "它已不再安装。版本和使用记录仍然保留。",
  ],
  audit: ["Audit", "审查"],
  removing: [
    "Later runs no longer get this copy of it. Its versions and usage stay.",
    "之后的运行将不再获得它的这个副本。版本和使用记录会保留。",
  ],
  source: ["Source", "来源"],
  since: ["Since", "起始时间"],
  limits: [
    "An audit matches patterns. It cannot see what an instruction means, or what code does when it runs, so a clean verdict is no proof.",
    "审查只做模式匹配，无法理解指令的含义，也看不到代码运行时的行为，因此“未见问题”并不是安全的证明。",
  ],
  versions: ["Versions", "版本"],
  shelved: (from: string) => [`Installed from ${from}`, `安装自 ${from}`],
  outside_shelf: ["Changed in a linked folder", "在关联文件夹中被修改"],
  unrecorded: ["Found in a linked folder", "在关联文件夹中发现"],
  file: ["File", "文件"],
});

const severities = badges({
  danger: ["Danger", "危险", "bad"],
  warning: ["Warning", "警告", "warn"],
  note: ["Note", "提示"],
});

export default function SkillPage(): ReactNode {
  const { name } = useParams<{ name?: string }>();
  const address = useAddress();
  const version = address.get("version");
  const shelved = useReading("skills").data?.skills.filter((skill) => skill.name === name);
  const usage = useReading({ skill_usage: { skill: name } });
  const line = usage.data?.skills[0];
  if (!name) return <Redirect to="/tools" replace />;
  return (
    <Page
      title={name}
      about={<Link href="/tools">{titles.tools}</Link>}
      actions={<UsageButton what="skills" only={name} />}
      reading={usage}
    >
      <List>
        {shelved?.map((skill) => (
          <Shelved key={JSON.stringify(skill.shelf)} skill={skill} />
        ))}
      </List>
      {!line?.held.length && <Callout>{line ? t.gone : t.missing}</Callout>}
      <List title={t.versions}>
        {line?.versions.toReversed().map(({ digest, author, at, seq }) => (
          <Item
            key={digest}
            title={author.by === "shelved" ? t.shelved(author.from) : t[author.by]}
            href={address.with({ version: digest })}
            marks={line.held.some((it) => it.digest === digest) && <Badge tone="accent">{words.inUse}</Badge>}
            notes={smallPrint(
              shortOid(digest),
              <When t={at} />,
              <Link href={`/ledger?line=${seq}`}>{titles.ledger}</Link>,
            )}
          />
        ))}
      </List>
      {version && (
        <LinkedDialog wide by={["version", "file"]} title={`${name} · ${shortOid(version)}`}>
          <Source digest={version} />
        </LinkedDialog>
      )}
    </Page>
  );
}

function Shelved({ skill }: { skill: ShelvedSkill }): ReactNode {
  const { name, shelf, digest, source, since, findings } = skill;
  const address = useAddress();
  const own = shelf === "home" ? { name } : "agent" in shelf && { name, agent: shelf.agent };
  return (
    <SkillItem
      skill={skill}
      actions={
        <>
          <CommandButton label={t.audit} command={{ audit_skill: { name } }} />
          {own && <ConfirmButton command={{ remove_skill: own }} consequence={t.removing} />}
        </>
      }
    >
      <Facts
        rows={{
          [words.version]: <Link href={address.with({ version: digest })}>{shortOid(digest)}</Link>,
          [t.source]: source,
          [t.since]: <When t={since} />,
        }}
      />
      {findings.map(({ rule, path, line, severity, message }) => (
        <Item
          key={`${rule} ${path}`}
          title={spelledOut(line == null ? path : `${path}:${line}`)}
          href={address.with({ version: digest, file: path })}
          marks={severities[severity]}
          notes={smallPrint(rule, message)}
        />
      ))}
      <p className="muted small">{t.limits}</p>
    </SkillItem>
  );
}

/** The files of one version. */
function Source({ digest }: { digest: string }): ReactNode {
  const address = useAddress();
  const path = address.get("file") ?? "SKILL.md";
  const files = useSnapshot({ skill_file: { digest } }).data?.files ?? [];
  return (
    <>
      <Picker
        aria-label={t.file}
        choices={files}
        value={path}
        onChange={(file) => address.replace({ file })}
      />
      <StoredText whole query={{ skill_file: { digest, path } }} />
    </>
  );
}
