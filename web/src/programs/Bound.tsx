import { type ReactNode } from "react";
import { Link } from "wouter";
import { spelledOut } from "../content/inert";
import { Badge } from "../design/feedback";
import { ConfirmButton } from "../design/forms";
import { Card, Fact } from "../design/layout";
import { messages } from "../i18n/messages";
import { words } from "../i18n/vocabulary";
import { useErrand } from "../setup/Errand";
import type { Agent, Answer, BoundProgram, ProgramsAnswer, Surface } from "../wire/schema";
import { ArtifactLink, kinds, programsAt, verbs } from "./names";
import { DEFAULT, MAIN } from "./sources";
import { Trust } from "./Trust";

const t = messages({
  builtIn: ["It thinks with the default program.", "正在使用默认程序思考。"],
  read: ["Read or change it", "查看或修改"],
  rollback: ["Roll back", "回滚"],
  rollingBack: [
    "Its latest adoption is undone, and what it had before applies from the next call on.",
    "撤销最近一次采用，从下一次调用起恢复之前的版本。",
  ],
  removing: [
    "Its functions can no longer be called. Its state stays, and its history has it to adopt again.",
    "它的函数将无法再调用。状态会保留，也可以从历史中重新采用。",
  ],
  artifact: ["Artifact", "构建产物"],
  trust: ["Trusted with", "受信任使用"],
  pure: ["Pure", "纯函数"],
  needs: [(tools: string) => `Calls ${tools}`, (tools: string) => `调用 ${tools}`],
});

const surfaces: Record<Surface, string> = messages({
  model: ["For the model", "供模型使用"],
  workbench: ["Has a form", "有表单"],
  blueprint: ["For blueprints", "供蓝图使用"],
});

export function Bound({ agent, programs }: { agent: Agent } & ProgramsAnswer): ReactNode {
  const [errand, follow] = useErrand();
  return (
    <>
      {errand}
      {!programs.some(({ name, mind }) => name === MAIN && !mind) && (
        <Card title={MAIN}>
          <div className="padded row wrap">
            <p className="lead">{t.builtIn}</p>
            <Link className="button" href={programsAt(agent.id, "edit", { from: DEFAULT })}>
              {t.read}
            </Link>
          </div>
        </Card>
      )}
      {programs.map((program) => (
        <Program
          key={`${program.name} ${program.mind}`}
          agent={agent.id}
          program={program}
          onStarted={follow}
        />
      ))}
    </>
  );
}

function Program({
  agent,
  program,
  onStarted,
}: {
  agent: string;
  program: BoundProgram;
  onStarted(answer: Answer): void;
}): ReactNode {
  const { name, mind, artifact, manifest } = program;
  const named = { agent: mind ?? agent, name };
  return (
    <Card
      title={mind ? `${name} · ${mind}` : name}
      actions={
        <>
          <Link className="button" href={programsAt(agent, "edit", { from: artifact })}>
            {words.edit}
          </Link>
          <ConfirmButton
            command={{ rollback_program: named }}
            label={t.rollback}
            consequence={t.rollingBack}
            onDone={onStarted}
          />
          <ConfirmButton
            command={{ remove_program: named }}
            label={words.remove}
            consequence={t.removing}
            onDone={onStarted}
          />
        </>
      }
    >
      <div className="items">
        <dl className="facts">
          <Fact label={words.kind}>{kinds[manifest.kind]}</Fact>
          <Fact label={t.artifact}>
            <ArtifactLink agent={agent} artifact={artifact} />
          </Fact>
          <Fact label={t.trust}>
            <Trust agent={agent} program={program} />
          </Fact>
        </dl>
        {manifest.functions.map(({ id, description, surfaces: offered, needs }) => (
          <div key={id} className="row" role="group" aria-label={id}>
            <div className="grow">
              <div className="row wrap">
                <strong className="mono">{id}</strong>
                {offered.map((surface) => (
                  <Badge key={surface}>{surfaces[surface]}</Badge>
                ))}
              </div>
              <p className="prose">{spelledOut(description)}</p>
              <p className="muted small">{needs.length ? t.needs(needs.join(", ")) : t.pure}</p>
            </div>
            <Link
              className="button"
              href={programsAt(agent, "call", { function: mind ? `${mind}:${id}` : id })}
            >
              {verbs.call}
            </Link>
          </div>
        ))}
        {manifest.tools.map(({ name: tool, description }) => (
          <div key={tool}>
            <strong className="mono">{spelledOut(tool)}</strong>
            <p className="prose">{spelledOut(description)}</p>
          </div>
        ))}
      </div>
    </Card>
  );
}
