import type { ReactNode } from "react";
import { Callout } from "../design/feedback";
import { Check } from "../design/fields";
import { FormButton } from "../design/forms";
import { Panel } from "../design/layout";
import { Aside, badges, Item, smallPrint } from "../design/lists";
import { messages } from "../i18n/messages";
import { ArtifactLink, programsAt } from "../programs/names";
import type { Agent, Compatibility, Standing } from "../wire/schema";

const t = messages({
  broken: [
    "This program cannot run, so the repair program answers in its place:",
    "此程序无法运行，目前由修复程序代为应答：",
  ],
  unreadable: ["This state cannot be read:", "以下状态无法读取："],
  at: (at: number, of: number) => [`At interface version ${at} of ${of}`, `接口版本 ${at}（最新为 ${of}）`],
  uses: ["What it uses of the interface", "它用到的接口成员"],
  optional: ["Optional", "可选"],
  version: (n: number) => [`Version ${n}`, `版本 ${n}`],
  deprecates: (member: string, replacement: string, until: number) => [
    `Use ${replacement} in place of ${member}, which is no longer declared from version ${until} on.`,
    `请用 ${replacement} 代替 ${member}；自版本 ${until} 起不再声明后者。`,
  ],
  migration: ["Migrate", "迁移"],
  repair: ["Repair", "修复"],
  paid: [
    "A model works on the program, and is paid from the budget for maintenance.",
    "由模型修改程序，费用计入维护预算。",
  ],
  review: ["Leave the new program for me to adopt", "新程序留给我来采用"],
  title: ["Upkeep", "维护"],
  default: ["It runs the default program, which needs no upkeep.", "它使用默认程序，无需维护。"],
});

const states = badges({
  well: ["Up to date", "已是最新", "good"],
  behind: ["Has items to work through", "有待处理的事项", "warn"],
  cannot: ["Cannot run", "无法运行", "bad"],
  damaged: ["Has damaged state", "状态已损坏", "bad"],
  open: ["Open", "待处理", "warn"],
  satisfied: ["Needed no change", "无需修改", "good"],
  to_change: ["To be changed", "需要修改", "warn"],
  declined: ["Declined", "已拒绝"],
  blocked: ["Blocked", "受阻", "bad"],
  verified: ["Changed and checked", "已修改并验证", "good"],
});

/** Whether an agent's programs can run, and where they stand with this release's interface. */
export function Upkeep({ agent, standing }: { agent: Agent; standing: Standing }): ReactNode {
  const { broken, unreadable, interface: latest, programs } = standing;
  const behind = programs.some(({ at }) => at < latest);
  const undertake = (kind: "migration" | "repair"): ReactNode => (
    <FormButton
      label={t[kind]}
      submit={t[kind]}
      command={(entries) => ({ undertake: { agent: agent.id, kind, review: entries.ticked("review") } })}
    >
      <p>{t.paid}</p>
      <Check label={t.review} name="review" />
    </FormButton>
  );
  return (
    <Panel
      title={t.title}
      actions={
        <>
          {states[broken.length ? "cannot" : unreadable.length ? "damaged" : behind ? "behind" : "well"]}
          {behind && undertake("migration")}
          {(agent.program || broken.length > 0) && undertake("repair")}
        </>
      }
    >
      {broken.map(({ artifact, cause }) => (
        <Callout key={artifact} tone="bad">
          {t.broken} <ArtifactLink agent={agent.id} artifact={artifact} />
          <pre className="bounded">{cause}</pre>
        </Callout>
      ))}
      {unreadable.length > 0 && (
        <Callout tone="bad" text={t.unreadable} link={[programsAt(agent.id), unreadable.join(", ")]} />
      )}
      {programs.length === 0 && <p className="muted">{t.default}</p>}
      {programs.map((program, index) => (
        <ProgramRow key={index} program={program} latest={latest} />
      ))}
    </Panel>
  );
}

export function ProgramRow({ program, latest }: { program: Compatibility; latest: number }): ReactNode {
  const { program: name, at, uses, items } = program;
  return (
    <Item title={name} notes={smallPrint(t.at(at, latest))}>
      {items.map(({ version, note: { id, text, optional, deprecates: old }, state }) => (
        <div key={`${version} ${id}`}>
          {smallPrint(states[state], id, t.version(version), optional && t.optional)}
          <p className="prose">{text}</p>
          {old && smallPrint(t.deprecates(old.member, old.replacement, old.until))}
        </div>
      ))}
      {uses.length > 0 && (
        <Aside title={t.uses}>
          <code>{uses.join(", ")}</code>
        </Aside>
      )}
    </Item>
  );
}
