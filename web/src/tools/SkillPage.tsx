import { BookOpen } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { spelledOut } from "../content/inert";
import { Dialog } from "../design/Dialog";
import { Badge, Callout, Empty, Loaded, When } from "../design/feedback";
import { CommandButton, ConfirmButton } from "../design/forms";
import { Card, Fact, Page, Table } from "../design/layout";
import { shortOid } from "../i18n/format";
import { messages } from "../i18n/messages";
import { titles } from "../i18n/titles";
import { words } from "../i18n/vocabulary";
import { useAddress } from "../shell/address";
import { useReading, useSnapshot } from "../wire/readings";
import type { ShelvedSkill, SkillUsageLine, VersionAuthor } from "../wire/schema";
import { AuditBadge, SeverityBadge, ShelfName } from "./audits";

const t = messages({
  missing: ["There has been no skill of this name", "没有这个名称的技能"],
  gone: [
    "It is on no shelf any more. Its versions and usage stay.",
    "它已不在任何技能架上。版本和使用记录仍然保留。",
  ],
  audit: ["Audit", "审查"],
  removing: [
    "Later runs no longer get it from this shelf. Its versions and usage stay.",
    "之后的运行将不再从此技能架获得它。版本和使用记录会保留。",
  ],
  source: ["Source", "来源"],
  since: ["Since", "起始时间"],
  limits: [
    "An audit matches patterns. It cannot see what an instruction means, or what code does when it runs, so a clean verdict is no proof.",
    "审查只做模式匹配，无法理解指令的含义，也看不到代码运行时的行为，因此“未见问题”并不是安全的证明。",
  ],
  versions: ["Versions", "版本"],
  current: ["On a shelf", "在技能架上"],
  origin: ["How it came", "来历"],
  shelved: [(from: string) => `Installed from ${from}`, (from: string) => `安装自 ${from}`],
  outside_shelf: ["Changed in a linked folder", "在关联文件夹中被修改"],
  unrecorded: ["Found in a linked folder", "在关联文件夹中发现"],
  file: ["File", "文件"],
});

const FIRST_FILE = "SKILL.md";

export function SkillPage({ name }: { name: string }): ReactNode {
  const address = useAddress();
  const version = address.get("version");
  const shelved = useReading("skills");
  const usage = useReading({ skill_usage: { skill: name } });
  return (
    <Page
      title={name}
      about={<Link href="/skills">{titles.skills}</Link>}
      actions={
        <Link className="button" href={`/usage?name=${name}`}>
          {titles.usage}
        </Link>
      }
    >
      <Loaded reading={shelved}>
        {({ skills }) =>
          skills
            .filter((skill) => skill.name === name)
            .map((skill) => <Shelved key={JSON.stringify(skill.shelf)} skill={skill} />)
        }
      </Loaded>
      <Loaded reading={usage}>
        {({ skills: [line] }) =>
          line ? <Versions line={line} /> : <Empty icon={BookOpen} title={t.missing} />
        }
      </Loaded>
      {version && (
        <Dialog
          wide
          title={`${name} · ${shortOid(version)}`}
          onClose={() => address.replace({ version: null, file: null })}
        >
          <Source digest={version} />
        </Dialog>
      )}
    </Page>
  );
}

function VersionLink({
  digest,
  file,
  children,
}: {
  digest: string;
  file?: string;
  children?: ReactNode;
}): ReactNode {
  return (
    <Link className="mono" href={useAddress().with({ version: digest, file: file ?? null })}>
      {children ?? shortOid(digest)}
    </Link>
  );
}

function Shelved({ skill }: { skill: ShelvedSkill }): ReactNode {
  const { name, description, shelf, digest, source, since, audit, findings } = skill;
  const own = shelf === "home" ? { name } : "agent" in shelf && { name, agent: shelf.agent };
  return (
    <section className="card padded stack">
      <div className="row wrap">
        <div className="row wrap lead">
          <h2>
            <ShelfName shelf={shelf} />
          </h2>
          <AuditBadge audit={audit} />
        </div>
        <CommandButton command={{ audit_skill: { name } }}>{t.audit}</CommandButton>
        {own && (
          <ConfirmButton command={{ remove_skill: own }} label={words.remove} consequence={t.removing} />
        )}
      </div>
      <p>{spelledOut(description)}</p>
      <dl className="facts">
        <Fact label={words.version}>
          <VersionLink digest={digest} />
        </Fact>
        {source && (
          <Fact label={t.source}>
            <code>{source}</code>
          </Fact>
        )}
        <Fact label={t.since}>
          <When t={since} />
        </Fact>
      </dl>
      {findings.map((finding) => (
        <div key={`${finding.rule} ${finding.path}`} className="text">
          <div className="row wrap">
            <SeverityBadge finding={finding} />
            <VersionLink digest={digest} file={finding.path}>
              {spelledOut(finding.path)}
              {finding.line != null && `:${finding.line}`}
            </VersionLink>
            <code className="muted">{finding.rule}</code>
          </div>
          <p className="small">{finding.message}</p>
        </div>
      ))}
      <p className="muted small">{t.limits}</p>
    </section>
  );
}

function origin(author: VersionAuthor): string {
  return author.by === "shelved" ? t.shelved(author.from) : t[author.by];
}

function Versions({ line: { versions, held } }: { line: SkillUsageLine }): ReactNode {
  return (
    <>
      {held.length === 0 && <Callout>{t.gone}</Callout>}
      <Card title={t.versions}>
        <Table
          rows={versions.toReversed()}
          id={({ digest }) => digest}
          columns={[
            { title: words.version, cell: ({ digest }) => <VersionLink digest={digest} /> },
            {
              title: t.origin,
              kind: "main",
              cell: ({ author, digest }) => (
                <>
                  {origin(author)}{" "}
                  {held.some((it) => it.digest === digest) && <Badge tone="accent">{t.current}</Badge>}
                </>
              ),
            },
            {
              title: words.time,
              cell: ({ at, seq }) => (
                <Link href={`/ledger?line=${seq}`}>
                  <When t={at} />
                </Link>
              ),
            },
          ]}
        />
      </Card>
    </>
  );
}

/** The files of one version. What cannot be seen is spelled out, since a model reads it all the same. */
function Source({ digest }: { digest: string }): ReactNode {
  const address = useAddress();
  const path = address.get("file") ?? FIRST_FILE;
  const files = useSnapshot({ skill_file: { digest } }).data?.files ?? [];
  return (
    <>
      <select
        aria-label={t.file}
        value={path}
        onChange={({ target }) => address.replace({ file: target.value })}
      >
        {files.map((file) => (
          <option key={file}>{file}</option>
        ))}
      </select>
      <Loaded reading={useSnapshot({ skill_file: { digest, path } })}>
        {({ text }) => <pre className="text">{spelledOut(text.replaceAll("\r\n", "\n"))}</pre>}
      </Loaded>
    </>
  );
}
