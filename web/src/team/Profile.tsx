import type { ReactNode } from "react";
import { Link } from "wouter";
import { CommandForm, Field } from "../design/forms";
import { Card } from "../design/layout";
import { messages } from "../i18n/messages";
import { titles } from "../i18n/titles";
import { words } from "../i18n/vocabulary";
import { programsAt } from "../programs/names";
import type { Agent } from "../wire/schema";
import { ownName, type Member } from "./minds";

const t = messages({
  nameHint: ["Earlier runs keep the name that they began with.", "之前的运行保留开始时的名称。"],
  workspaceHint: [
    "The folder that it reads, changes and runs commands in, on the host's machine.",
    "宿主机器上供它读写和运行命令的文件夹。",
  ],
  instructionsHint: ["They go to the model in every run.", "每次运行都会发送给模型。"],
  program: ["Program", "程序"],
  builtIn: ["It runs the default program.", "正在运行默认程序。"],
  own: ["It runs a program of its own.", "正在运行自己的程序。"],
});

export function Profile({
  member: { key, lead, agent, address, instructions },
}: {
  member: Member;
}): ReactNode {
  return (
    <div className="card padded">
      <CommandForm
        command={(entries) => ({
          set_agent: {
            agent: key,
            name: entries.text("name"),
            workspace: entries.optional("workspace"),
            instructions: entries.exact("instructions"),
          },
        })}
      >
        <div className="columns">
          <Field label={words.name} hint={t.nameHint}>
            <input name="name" required autoCapitalize="off" defaultValue={ownName(address) ?? agent.name} />
          </Field>
          {lead && (
            <Field label={words.workspace} hint={t.workspaceHint}>
              <input name="workspace" required autoCapitalize="off" defaultValue={agent.workspace} />
            </Field>
          )}
        </div>
        <Field label={words.instructions} hint={t.instructionsHint}>
          <textarea name="instructions" rows={8} defaultValue={lead ? agent.instructions : instructions} />
        </Field>
      </CommandForm>
    </div>
  );
}

export function Program({ agent }: { agent: Agent }): ReactNode {
  return (
    <Card title={t.program}>
      <div className="padded row wrap">
        <p className="lead">{agent.program ? t.own : t.builtIn}</p>
        <Link className="button" href={programsAt(agent.id)}>
          {titles.programs}
        </Link>
      </div>
    </Card>
  );
}
