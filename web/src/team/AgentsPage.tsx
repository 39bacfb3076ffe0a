import { Plus } from "lucide-react";
import type { ReactNode } from "react";
import { Link, useLocation, useParams } from "wouter";
import { BudgetMeter } from "../cost/Budgets";
import { LinkButton } from "../design/buttons";
import { ConfirmButton } from "../design/commands";
import { Editing } from "../design/Editing";
import { Callout } from "../design/feedback";
import { named, TextField } from "../design/fields";
import { CommandForm, FormButton } from "../design/forms";
import { Card, Page, Tabs, type Tab } from "../design/layout";
import { Aside, Fold, Items, smallPrint } from "../design/lists";
import { DescribeButton } from "../growth/Birth";
import { Unready } from "../growth/Unready";
import { messages } from "../i18n/messages";
import { titles } from "../i18n/titles";
import { words } from "../i18n/vocabulary";
import { grantRows, NewGrant } from "../limits/GrantsPage";
import { sameScope } from "../limits/scopes";
import { programsAt } from "../programs/names";
import { SettingRows } from "../setup/SettingRow";
import { useReading } from "../wire/readings";
import type { Agent } from "../wire/schema";
import { membersOf, nameHint, ownName, type Member } from "./minds";
import { MemberState, PauseButton } from "./Pausing";

const t = messages({
  about: [
    "Who works for you: its name, how it should behave, and its model.",
    "为你工作的智能体：名称、行为方式和所用的模型。",
  ],
  missing: ["There is no such agent or mind.", "没有这个智能体或心智。"],
  addAgent: ["New agent", "新建智能体"],
  addMind: ["New mind", "新建心智"],
  mindOf: (name: string) => [`New mind of ${name}`, `为 ${name} 新建心智`],
  mind: [
    "A mind is a part of an agent that thinks beside it, with its own instructions and model. It shares the agent's workspace and settings.",
    "心智是智能体中并行思考的一部分，有自己的指令和模型，并共用智能体的工作区和设置。",
  ],
  more: ["Its folder, and what guests get", "文件夹，以及面向访客的指令"],
  workspace: ["Workspace", "工作区"],
  workspaceHint: [
    "The folder on the host's machine that it reads, changes and runs commands in. By default it gets its own.",
    "宿主机器上供它读写和运行命令的文件夹。默认会为它新建一个。",
  ],
  instructions: ["Standing instructions", "长期指令"],
  instructionsHint: [
    "How it should behave in your own conversations. They are left out wherever a guest speaks.",
    "它在你自己的对话中应当如何表现。有访客发言的对话不会包含它们。",
  ],
  public: ["Public instructions", "公开指令"],
  publicHint: [
    "All that it is told where a guest speaks. It is told them in your conversations too.",
    "有访客发言时它得到的全部指令。你自己的对话中也会包含它们。",
  ],
  removingAgent: [
    "Its work stops, and its minds, schedules, promises, grants and settings go. Its runs, memories and files stay.",
    "它的工作会停止，其心智、日程、承诺、授权和设置都会被移除。运行记录、记忆和文件会保留。",
  ],
  removingMind: [
    "Its work stops, and its schedules, promises, grants and settings go. Its runs stay.",
    "它的工作会停止，其日程、承诺、授权和设置都会被移除。运行记录会保留。",
  ],
  budget: ["Its own budget", "专属预算"],
  grants: ["Its own grants", "专属授权"],
  besides: ["Beside those of the whole home", "在整个主目录的设置之外"],
  all: ["All its settings", "它的全部设置"],
  builtIn: ["It runs the default program", "正在运行默认程序"],
  own: ["It runs a program of its own", "正在运行自己的程序"],
});

const BUDGETS = ["budget.day.usd", "budget.day.tokens", "budget.day.calls", "budget.run.usd"];

export default function AgentsPage(): ReactNode {
  const { member: wanted } = useParams<{ member?: string }>();
  const reading = useReading("agents");
  const members = reading.data?.agents.flatMap(membersOf) ?? [];
  const member = wanted ? members.find(({ key }) => key === wanted) : members[0];
  const tab = (one: Member): Tab => ({
    href: `/agents/${one.key}`,
    current: one === member,
    label: (
      <>
        {one.address} <MemberState member={one} />
      </>
    ),
  });
  return (
    <Page
      title={titles.agents}
      about={t.about}
      actions={
        <>
          {member && <CreateButton within={member.agent} />}
          <DescribeButton />
          <CreateButton />
        </>
      }
      reading={reading}
    >
      {(members.length > 1 || !member) && <Tabs aria-label={titles.agents} tabs={members.map(tab)} />}
      {member ? (
        <Details
          key={member.key}
          member={member}
          removable={!member.lead || reading.data!.agents.length > 1}
        />
      ) : (
        <Callout text={t.missing} />
      )}
    </Page>
  );
}

function Details({ member, removable }: { member: Member; removable: boolean }): ReactNode {
  const [, navigate] = useLocation();
  const { key, scope, agent, lead, address } = member;
  const meters = useReading("budgets").data?.limits.filter((budget) => sameScope(budget.scope, scope));
  const grants = useReading("grants").data?.grants.filter(({ terms }) => sameScope(terms.holder, scope));
  return (
    <>
      <Unready agent={agent} model={member.model} />
      <Card
        title={address}
        actions={
          <>
            <MemberState member={member} />
            <LinkButton to={`/chat?to=${key}`} label={titles.chat} />
            <PauseButton member={member} />
            {removable && (
              <ConfirmButton
                command={{ remove_agent: { agent: key } }}
                removes={{ agent: key }}
                consequence={lead ? t.removingAgent : t.removingMind}
                onDone={() => navigate("/agents")}
              />
            )}
          </>
        }
      >
        <div className="padded ruled">
          <Editing thing={{ agent: key }}>
            <CommandForm
              command={(entries) => ({
                set_agent: {
                  agent: key,
                  name: entries.text("name"),
                  workspace: entries.optional("workspace"),
                  instructions: entries.exact("instructions"),
                  public_instructions: lead ? entries.exact("public") : null,
                },
              })}
            >
              <Profile lead={lead} member={member} />
            </CommandForm>
          </Editing>
        </div>
        <SettingRows scope={scope} keys={["model.default", "model.effort"]} />
      </Card>
      <Fold title={t.budget} about={t.besides}>
        <Items>
          {meters?.map((budget) => (
            <BudgetMeter key={budget.key} budget={budget} />
          ))}
        </Items>
        <SettingRows scope={scope} keys={BUDGETS} />
      </Fold>
      <Fold title={t.grants} about={t.besides}>
        <div className="items">
          {grantRows(grants)}
          <div>
            <NewGrant holder={scope} />
          </div>
        </div>
      </Fold>
      {smallPrint(
        <Link href={`/settings?scope=${key}`}>{t.all}</Link>,
        lead && <Link href={programsAt(agent.id)}>{agent.program ? t.own : t.builtIn}</Link>,
      )}
    </>
  );
}

/** The fields of an agent's lead or of another mind. With no `member` they are blank. */
function Profile({ lead, member }: { lead: boolean; member?: Member }): ReactNode {
  const agent = member?.agent;
  return (
    <>
      {!lead && <p className="muted small">{t.mind}</p>}
      <TextField
        label={words.name}
        hint={nameHint}
        name="name"
        defaultValue={member && (ownName(member.address) ?? agent?.name)}
      />
      <TextField
        {...named(t, "instructions")}
        rows={6}
        optional
        defaultValue={lead ? agent?.instructions : member?.instructions}
      />
      {lead && (
        <Aside title={t.more}>
          <TextField {...named(t, "workspace")} optional defaultValue={agent?.workspace} />
          <TextField {...named(t, "public")} rows={4} optional defaultValue={agent?.public_instructions} />
        </Aside>
      )}
    </>
  );
}

/** Creates an agent, or a mind `within` one, and shows it. */
function CreateButton({ within }: { within?: Agent }): ReactNode {
  const [, navigate] = useLocation();
  const reading = useReading("agents");
  const addressOf = (name: string): string => (within ? `${within.name}/${name}` : name);
  async function show(address: string): Promise<void> {
    const members = (await reading.refetch()).data?.agents.flatMap(membersOf);
    navigate(
      `/agents/${members?.find((it) => it.address.toLowerCase() === address.toLowerCase())?.key ?? ""}`,
    );
  }
  return (
    <FormButton
      icon={Plus}
      label={within ? t.addMind : t.addAgent}
      title={within && t.mindOf(within.name)}
      submit={words.create}
      command={(entries) => ({
        create_agent: {
          name: addressOf(entries.text("name")),
          public_instructions: entries.optional("public"),
          ...entries.some("instructions", "workspace"),
        },
      })}
      onDone={(_, entries) => show(addressOf(entries.text("name")))}
    >
      <Profile lead={!within} />
    </FormButton>
  );
}
