import type { ReactNode } from "react";
import { useLocation } from "wouter";
import { LinkButton } from "../design/buttons";
import { ConfirmButton } from "../design/commands";
import { Callout } from "../design/feedback";
import { Check, named, TextField } from "../design/fields";
import { CommandForm, FormButton } from "../design/forms";
import { Panel } from "../design/layout";
import { Aside, badges, smallPrint } from "../design/lists";
import { messages } from "../i18n/messages";
import { titles } from "../i18n/titles";
import { words } from "../i18n/vocabulary";
import { Materials } from "../memory/Materials";
import { programsAt } from "../programs/names";
import { nameHint } from "../team/minds";
import { readAgain } from "../wire/readings";
import type { Agent, Birth, BirthStage } from "../wire/schema";
import { Candidate } from "./Undertakings";
import { noModel } from "./Unready";

const t = messages({
  about: [
    "Describe an agent in a few sentences, and it writes its own program.",
    "用几句话描述一个智能体，它会自己编写程序。",
  ],
  of: (name: string) => [`The birth of ${name}`, `${name} 的诞生`],
  description: ["Description", "描述"],
  descriptionHint: [
    "What it is for, how it speaks, and what it keeps track of.",
    "它的用途、说话方式，以及需要记住的事。",
  ],
  next: ["Next", "下一步"],
  materials: [
    "What it should read first, if anything. Only what has been read when the birth begins counts.",
    "它应当先读的资料（可选）。只有诞生开始时已读取的内容才会被使用。",
  ],
  review: ["Let me meet it in a trial before it is adopted", "采用之前，先让我在试验中见见它"],
  begin: ["Begin the birth", "开始诞生"],
  again: ["Go on with the birth", "继续诞生"],
  paid: ["Its model calls are paid from the budget for maintenance.", "模型调用的费用计入维护预算。"],
  failed: [
    "The birth ended without a program. The agent is kept, and is not ready.",
    "诞生已结束，但没有得到程序。智能体已保留，尚未就绪。",
  ],
  waiting: [
    "The birth waits for a model, and goes on by itself once there is one.",
    "诞生正在等待模型，有了模型后会自动继续。",
  ],
  forgo: ["Give it the default program", "改用默认程序"],
  forgoing: [
    "It thinks with the default program, and its description becomes its standing instructions.",
    "它将使用默认程序，其描述会成为长期指令。",
  ],
  born: (name: string) => [`${name} has its program.`, `${name} 已经有了程序。`],
  describe: ["Describe an agent", "描述一个智能体"],
});

const stages = badges<BirthStage>({
  registered: ["Ready to begin", "可以开始"],
  waiting_for_model: ["Waits for a model", "等待模型", "warn"],
  working: ["Writing its program", "正在编写程序", "busy"],
  failed: ["Failed", "失败", "bad"],
  candidate: ["Ready to meet", "可以见面", "accent"],
  born: ["Born", "已诞生", "good"],
});

export function DescribeButton(): ReactNode {
  const [, navigate] = useLocation();
  return (
    <FormButton
      label={t.describe}
      submit={t.next}
      command={(entries) => ({
        create_agent: { name: entries.text("name"), description: entries.text("description") },
      })}
      onDone={(_, entries) => readAgain().then(() => navigate(`/growth?agent=${entries.text("name")}`))}
    >
      <p>{t.about}</p>
      <TextField label={words.name} hint={nameHint} name="name" />
      <TextField {...named(t, "description")} rows={6} />
    </FormButton>
  );
}

/** How far an agent is from its description to its program, and what the owner can do at this stage. */
export function BirthCard({ agent, birth }: { agent: Agent; birth: Birth }): ReactNode {
  const { stage, description, candidate } = birth;
  const forgo = (
    <ConfirmButton command={{ forgo_birth: { agent: agent.id } }} label={t.forgo} consequence={t.forgoing} />
  );
  return (
    <Panel title={t.of(agent.name)} actions={stages[stage]}>
      <Aside title={t.description}>
        <p className="prose">{description}</p>
      </Aside>
      {!agent.model && noModel}
      {stage === "waiting_for_model" && <Callout tone="warn">{t.waiting}</Callout>}
      {stage === "failed" && <Callout tone="bad">{t.failed}</Callout>}
      {(stage === "registered" || stage === "failed") && (
        <>
          <Materials agent={agent.id} about={t.materials} />
          <CommandForm
            submit={stage === "failed" ? t.again : t.begin}
            command={(entries) => ({
              undertake: { agent: agent.id, kind: "birth", review: entries.ticked("review") },
            })}
            onDone={() => {}}
          >
            <Check label={t.review} name="review" defaultChecked />
            {smallPrint(t.paid)}
          </CommandForm>
          <div>{forgo}</div>
        </>
      )}
      {stage === "candidate" && candidate && (
        <Candidate agent={agent} artifact={candidate}>
          {forgo}
        </Candidate>
      )}
      {stage === "born" && (
        <div className="row wrap" role="status">
          <strong className="lead">{t.born(agent.name)}</strong>
          <LinkButton to={programsAt(agent.id)} label={titles.programs} />
          <LinkButton to={`/chat?to=${agent.id}`} label={titles.chat} look="primary" />
        </div>
      )}
    </Panel>
  );
}
