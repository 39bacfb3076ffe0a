import type { ReactNode } from "react";
import { Link } from "wouter";
import { AddButton } from "../design/Dialog";
import { Callout, Loaded, Problem } from "../design/feedback";
import { CommandForm, ConfirmButton, Field } from "../design/forms";
import { Card, Page } from "../design/layout";
import { keysOf, messages } from "../i18n/messages";
import { titles } from "../i18n/titles";
import { words } from "../i18n/vocabulary";
import { MaterialForm } from "../memory/MaterialForm";
import { NoModel } from "../overview/NoModel";
import { programsAt } from "../programs/names";
import { useAddress } from "../shell/address";
import { useCommand, useReading } from "../wire/readings";
import type { Agent, Birth, BirthStage } from "../wire/schema";
import { Candidate } from "./Candidate";
import { UndertakingRow } from "./Undertakings";
import { Unready } from "./Unready";

const t = messages({
  about: [
    "Describe an agent in a few sentences, and it writes its own program.",
    "用几句话描述一个智能体，它会自己编写程序。",
  ],
  of: [(name: string) => `The birth of ${name}`, (name: string) => `${name} 的诞生`],
  nameHint: ["Up to 32 letters, digits or hyphens.", "最多 32 个字母、数字或连字符。"],
  description: ["Description", "描述"],
  descriptionHint: [
    "What it is for, how it speaks, and what it keeps track of.",
    "它的用途、说话方式，以及需要记住的事。",
  ],
  next: ["Next", "下一步"],
  never: ["This agent began with the default program.", "这个智能体一开始就使用默认程序。"],
  materials: [
    "What it should read first. Only what has been read when the birth begins counts.",
    "它应当先读的资料。只有诞生开始时已读取的内容才会被使用。",
  ],
  add: ["Add a material", "添加资料"],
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
  born: [(name: string) => `${name} has its program.`, (name: string) => `${name} 已经有了程序。`],
  progress: ["Progress", "进展"],
});

const steps = messages({
  describe: ["Describe", "描述"],
  prepare: ["Prepare", "准备"],
  write: ["Write", "编写"],
  meet: ["Meet", "见面"],
  born: ["Born", "诞生"],
});

const stepOf: Record<BirthStage, keyof typeof steps> = {
  registered: "prepare",
  waiting_for_model: "write",
  working: "write",
  failed: "write",
  candidate: "meet",
  born: "born",
};

function Steps({ at }: { at: keyof typeof steps }): ReactNode {
  return (
    <ol className="birth-steps">
      {keysOf(steps).map((step) => (
        <li key={step} aria-current={step === at ? "step" : undefined}>
          {steps[step]}
        </li>
      ))}
    </ol>
  );
}

export function BirthPage(): ReactNode {
  const named = useAddress().get("agent")?.toLowerCase();
  return (
    <Loaded reading={useReading("agents")}>
      {({ agents }) => {
        const agent = agents.find(({ id, name }) => named === id || named === name.toLowerCase());
        return agent ? <OfAgent key={agent.id} agent={agent} /> : <Describe agents={agents} />;
      }}
    </Loaded>
  );
}

function Describe({ agents }: { agents: Agent[] }): ReactNode {
  const address = useAddress();
  return (
    <Page title={titles.birth} about={t.about}>
      {agents.map((agent) => !agent.ready && <Unready key={agent.id} agent={agent} />)}
      <Steps at="describe" />
      <div className="card padded">
        <CommandForm
          submit={t.next}
          command={(entries) => ({
            create_agent: { name: entries.text("name"), description: entries.text("description") },
          })}
          onDone={(_, entries) => address.replace({ agent: entries.text("name").trim() })}
        >
          <Field label={words.name} hint={t.nameHint}>
            <input name="name" required autoCapitalize="off" />
          </Field>
          <Field label={t.description} hint={t.descriptionHint}>
            <textarea name="description" required rows={6} />
          </Field>
        </CommandForm>
      </div>
    </Page>
  );
}

function OfAgent({ agent }: { agent: Agent }): ReactNode {
  return (
    <Page title={t.of(agent.name)}>
      <Loaded reading={useReading({ standing: { agent: agent.id } })}>
        {({ birth, undertakings }) => {
          if (!birth) return <Callout>{t.never}</Callout>;
          const births = undertakings.filter(({ kind }) => kind === "birth");
          return (
            <>
              <Steps at={stepOf[birth.stage]} />
              <Card title={t.description}>
                <p className="padded prose bounded">{birth.description}</p>
              </Card>
              {(birth.stage === "registered" || birth.stage === "failed") && <Materials agent={agent.id} />}
              {!agent.model && <NoModel />}
              <Next agent={agent} birth={birth} />
              {births.length > 0 && (
                <Card title={t.progress}>
                  <div className="items">
                    {births.map((undertaking) => (
                      <UndertakingRow key={undertaking.run} undertaking={undertaking} />
                    ))}
                  </div>
                </Card>
              )}
            </>
          );
        }}
      </Loaded>
    </Page>
  );
}

function Materials({ agent }: { agent: string }): ReactNode {
  const reading = useCommand();
  return (
    <Card
      title={`${titles.materials} (${words.optional})`}
      actions={
        <AddButton quiet label={t.add}>
          {(close) => (
            <MaterialForm
              agent={agent}
              onDone={({ id }) => {
                reading.mutate({ read_material: { material: id } });
                close();
              }}
            />
          )}
        </AddButton>
      }
    >
      <Problem error={reading.error} />
      <Loaded reading={useReading({ materials: {} })}>
        {({ materials }) => (
          <div className="items">
            <p className="muted">{t.materials}</p>
            {materials
              .filter((material) => material.agent === agent)
              .map(({ id, source }) => (
                <div key={id}>
                  <Link href={`/materials/${id}`}>{source}</Link>
                </div>
              ))}
          </div>
        )}
      </Loaded>
    </Card>
  );
}

/** What the owner can do at this stage. */
function Next({ agent, birth: { stage, candidate } }: { agent: Agent; birth: Birth }): ReactNode {
  const forgo = (
    <ConfirmButton command={{ forgo_birth: { agent: agent.id } }} label={t.forgo} consequence={t.forgoing} />
  );
  switch (stage) {
    case "working":
      return null;
    case "waiting_for_model":
      return <Callout tone="warn">{t.waiting}</Callout>;
    case "born":
      return (
        <div className="card padded row wrap" role="status">
          <strong className="lead">{t.born(agent.name)}</strong>
          <Link className="button" href={programsAt(agent.id)}>
            {titles.programs}
          </Link>
          <Link className="button primary" href={`/chat?to=${agent.id}`}>
            {titles.chat}
          </Link>
        </div>
      );
    case "candidate":
      return (
        <div className="card padded stack">
          {candidate && (
            <Candidate agent={agent} artifact={candidate}>
              {forgo}
            </Candidate>
          )}
        </div>
      );
    case "registered":
    case "failed":
      return (
        <div className="card padded stack">
          {stage === "failed" && <Callout tone="bad">{t.failed}</Callout>}
          <CommandForm
            submit={stage === "failed" ? t.again : t.begin}
            command={(entries) => ({
              undertake: { agent: agent.id, kind: "birth", review: entries.text("review") !== "" },
            })}
            onDone={() => {}}
          >
            <label className="check">
              <input name="review" type="checkbox" defaultChecked />
              {t.review}
            </label>
            <p className="muted small">{t.paid}</p>
          </CommandForm>
          <div>{forgo}</div>
        </div>
      );
  }
}
