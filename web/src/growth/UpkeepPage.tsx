import type { ReactNode } from "react";
import { Link } from "wouter";
import { DialogButton } from "../design/Dialog";
import { Badge, Callout, Loaded } from "../design/feedback";
import { CommandForm } from "../design/forms";
import { Card, Page } from "../design/layout";
import { messages } from "../i18n/messages";
import { titles } from "../i18n/titles";
import { ArtifactLink, programsAt } from "../programs/names";
import { useReading } from "../wire/readings";
import type { Agent, Compatibility, MigrationState, Standing } from "../wire/schema";
import { Candidate } from "./Candidate";
import { UndertakingRow } from "./Undertakings";

const t = messages({
  about: [
    "Whether each agent's programs can run, and where they stand with this release's interface.",
    "各个智能体的程序能否运行，以及与当前版本接口的兼容情况。",
  ],
  well: ["Up to date", "已是最新"],
  behind: ["Has items to work through", "有待处理的事项"],
  unborn: ["Not born yet", "尚未诞生"],
  cannot: ["Cannot run", "无法运行"],
  damaged: ["Has damaged state", "状态已损坏"],
  broken: [
    "This program cannot run, so the repair program answers in its place:",
    "此程序无法运行，目前由修复程序代为应答：",
  ],
  unreadable: ["This state cannot be read:", "以下状态无法读取："],
  default: ["It has no program of its own, so there is nothing to migrate.", "它没有自己的程序，无需迁移。"],
  at: [
    (at: number, of: number) => `At interface version ${at} of ${of}`,
    (at: number, of: number) => `接口版本 ${at}（最新为 ${of}）`,
  ],
  uses: ["What it uses of the interface", "它用到的接口成员"],
  optional: ["Optional", "可选"],
  version: [(n: number) => `Version ${n}`, (n: number) => `版本 ${n}`],
  deprecates: [
    (member: string, replacement: string, until: number) =>
      `Use ${replacement} in place of ${member}, which is no longer declared from version ${until} on.`,
    (member: string, replacement: string, until: number) =>
      `请用 ${replacement} 代替 ${member}；自版本 ${until} 起不再声明后者。`,
  ],
  migration: ["Migrate", "迁移"],
  repair: ["Repair", "修复"],
  paid: [
    "A model works on the program, and is paid from the budget for maintenance.",
    "由模型修改程序，费用计入维护预算。",
  ],
  review: ["Leave the new program for me to adopt", "新程序留给我来采用"],
  builds: ["Its builds", "查看构建"],
});

const states: Record<MigrationState, string> = messages({
  open: ["Open", "待处理"],
  satisfied: ["Needed no change", "无需修改"],
  to_change: ["To be changed", "需要修改"],
  declined: ["Declined", "已拒绝"],
  blocked: ["Blocked", "受阻"],
  verified: ["Changed and checked", "已修改并验证"],
});
const tones = {
  open: "warn",
  satisfied: "good",
  to_change: "warn",
  declined: "plain",
  blocked: "bad",
  verified: "good",
} as const;

export function UpkeepPage(): ReactNode {
  return (
    <Page title={titles.upkeep} about={t.about}>
      <Loaded reading={useReading("agents")}>
        {({ agents }) => agents.map((agent) => <OfAgent key={agent.id} agent={agent} />)}
      </Loaded>
    </Page>
  );
}

function OfAgent({ agent }: { agent: Agent }): ReactNode {
  const reading = useReading({ standing: { agent: agent.id } });
  return (
    <Card title={agent.name} actions={reading.data && <Summary agent={agent} standing={reading.data} />}>
      <Loaded reading={reading}>
        {({ broken, unreadable, interface: latest, programs, undertakings }) => (
          <div className="items">
            {broken.length + unreadable.length > 0 && (
              <div className="stack">
                {broken.map(({ artifact, cause }) => (
                  <Callout key={artifact} tone="bad">
                    {t.broken} <ArtifactLink agent={agent.id} artifact={artifact} />
                    <pre className="bounded">{cause}</pre>
                  </Callout>
                ))}
                {unreadable.length > 0 && (
                  <Callout tone="bad">
                    {t.unreadable}{" "}
                    <Link className="mono" href={programsAt(agent.id, "state")}>
                      {unreadable.join(", ")}
                    </Link>
                  </Callout>
                )}
              </div>
            )}
            {programs.length === 0 && <p className="muted">{t.default}</p>}
            {programs.map((program, index) => (
              <ProgramRow key={index} program={program} latest={latest} />
            ))}
            {undertakings
              .filter(({ kind }) => kind !== "birth")
              .map((undertaking) => (
                <UndertakingRow key={undertaking.run} undertaking={undertaking}>
                  {undertaking.candidate && <Candidate agent={agent} artifact={undertaking.candidate} />}
                </UndertakingRow>
              ))}
          </div>
        )}
      </Loaded>
    </Card>
  );
}

function Summary({ agent, standing }: { agent: Agent; standing: Standing }): ReactNode {
  const { birth, broken, unreadable, programs } = standing;
  const behind = programs.some(({ at }) => at < standing.interface);
  if (birth && birth.stage !== "born")
    return (
      <Link href={`/birth?agent=${agent.id}`}>
        <Badge tone="warn">{t.unborn}</Badge>
      </Link>
    );
  return (
    <>
      {broken.length + unreadable.length > 0 ? (
        <Badge tone="bad">{broken.length ? t.cannot : t.damaged}</Badge>
      ) : (
        <Badge tone={behind ? "warn" : "good"}>{behind ? t.behind : t.well}</Badge>
      )}
      {behind && <Undertake agent={agent.id} kind="migration" />}
      {(agent.program || broken.length > 0) && <Undertake agent={agent.id} kind="repair" />}
      {programs.length > 0 && (
        <Link className="button quiet" href={programsAt(agent.id, "history")}>
          {t.builds}
        </Link>
      )}
    </>
  );
}

function Undertake({ agent, kind }: { agent: string; kind: "migration" | "repair" }): ReactNode {
  return (
    <DialogButton label={t[kind]} title={t[kind]}>
      {(close) => (
        <CommandForm
          submit={t[kind]}
          command={(entries) => ({ undertake: { agent, kind, review: entries.text("review") !== "" } })}
          onDone={close}
        >
          <p>{t.paid}</p>
          <label className="check">
            <input name="review" type="checkbox" />
            {t.review}
          </label>
        </CommandForm>
      )}
    </DialogButton>
  );
}

export function ProgramRow({
  program: { program, at, uses, items },
  latest,
}: {
  program: Compatibility;
  latest: number;
}): ReactNode {
  return (
    <div className="stack tight">
      <div className="row wrap">
        <strong>{program}</strong>
        <span className="muted small">{t.at(at, latest)}</span>
      </div>
      {items.map(({ version, note: { id, text, optional, deprecates }, state }) => (
        <div key={`${version} ${id}`}>
          <div className="row wrap small">
            <Badge tone={tones[state]}>{states[state]}</Badge>
            <code>{id}</code>
            <span className="muted">
              {t.version(version)}
              {optional && ` · ${t.optional}`}
            </span>
          </div>
          <p className="prose">{text}</p>
          {deprecates && (
            <p className="muted small">
              {t.deprecates(deprecates.member, deprecates.replacement, deprecates.until)}
            </p>
          )}
        </div>
      ))}
      {uses.length > 0 && (
        <details className="aside">
          <summary>{t.uses}</summary>
          <code>{uses.join(", ")}</code>
        </details>
      )}
    </div>
  );
}
