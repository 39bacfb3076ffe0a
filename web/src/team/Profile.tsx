import type { ReactNode } from "react";
import { InspectLink } from "../content/Inspector";
import { CommandForm, ConfirmButton, Field } from "../design/forms";
import { Card } from "../design/layout";
import { messages } from "../i18n/messages";
import { words } from "../i18n/vocabulary";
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
  source: ["Read the source", "查看源码"],
  rollback: ["Roll back", "回滚"],
  rollbackAbout: ["The agent goes back to the program that it had before.", "智能体将恢复使用之前的程序。"],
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
      <div className="padded stack">
        <div className="row wrap">
          <p className="lead">
            {agent.program ? (
              <>
                {t.own}{" "}
                <InspectLink kind="content" id={agent.program}>
                  {t.source}
                </InspectLink>
              </>
            ) : (
              t.builtIn
            )}
          </p>
          {agent.program && (
            <ConfirmButton
              command={{ rollback_program: { agent: agent.id } }}
              label={t.rollback}
              consequence={t.rollbackAbout}
            />
          )}
        </div>
      </div>
    </Card>
  );
}
