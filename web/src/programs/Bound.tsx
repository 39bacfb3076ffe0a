import type { ReactNode } from "react";
import { spelledOut } from "../content/inert";
import { LinkButton } from "../design/buttons";
import { ConfirmButton } from "../design/commands";
import { Facts, Item, List, smallPrint } from "../design/lists";
import { messages } from "../i18n/messages";
import { words } from "../i18n/vocabulary";
import { useErrand } from "../setup/Errand";
import { useAddress } from "../shell/address";
import { useAsShown } from "../wire/revisions";
import type { Answer, BoundProgram, ProgramKind, Surface } from "../wire/schema";
import { ArtifactLink, programsAt, verbs, type Programs } from "./names";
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
  trust: ["Trusted with", "受信任使用"],
  pure: ["Pure", "纯函数"],
  needs: (tools: string) => [`Calls ${tools}`, `调用 ${tools}`],
  first: [
    "It has no earlier revision, so rolling back removes the program.",
    "它没有更早的版本，因此回滚会移除这个程序。",
  ],
  toDefault: ["The default program takes its place.", "将改用默认程序。"],
  toAgents: ["The agent's own program takes its place.", "将改用所属智能体的程序。"],
});

const kinds: Record<ProgramKind, string> = messages({
  program: ["Program", "程序"],
  tools: ["Tools", "工具"],
  blueprint: ["Blueprint", "蓝图"],
  provider: ["Provider", "提供方"],
});

const surfaces: Record<Surface, string> = messages({
  model: ["For the model", "供模型使用"],
  workbench: ["Has a form", "有表单"],
  blueprint: ["For blueprints", "供蓝图使用"],
});

export function Bound({ agent, programs }: Programs): ReactNode {
  const [errand, follow] = useErrand();
  return (
    <>
      {errand}
      {!programs.some(({ name, mind }) => name === MAIN && !mind) && (
        <List
          title={MAIN}
          empty={t.builtIn}
          actions={<LinkButton to={programsAt(agent.id, "edit", { from: DEFAULT })} label={t.read} />}
        />
      )}
      {programs.map((it) => (
        <Program key={`${it.name} ${it.mind}`} agent={agent.id} program={it} onDone={follow} />
      ))}
    </>
  );
}

function Program(props: { agent: string; program: BoundProgram; onDone(answer: Answer): void }): ReactNode {
  const { agent, program, onDone } = props;
  const { name, mind, artifact, previous, manifest } = program;
  const address = useAddress();
  const asShown = useAsShown({ programs: agent });
  const named = { agent: mind ?? agent, name };
  const removing = name !== MAIN ? t.removing : mind ? t.toAgents : t.toDefault;
  return (
    <List
      title={mind ? `${name} · ${mind}` : name}
      actions={
        asShown && (
          <>
            <LinkButton to={programsAt(agent, "edit", { from: artifact })} label={words.edit} />
            <ConfirmButton
              command={asShown({ rollback_program: named })}
              label={t.rollback}
              consequence={previous ? t.rollingBack : `${t.first} ${removing}`}
              onDone={onDone}
            />
            <ConfirmButton
              command={asShown({ remove_program: named })}
              consequence={removing}
              onDone={onDone}
            />
          </>
        )
      }
    >
      <Facts
        rows={{
          [words.kind]: kinds[manifest.kind],
          [words.version]: <ArtifactLink agent={agent} artifact={artifact} />,
          [t.trust]: <Trust agent={agent} program={program} />,
        }}
      />
      {manifest.functions.map(({ id, description, surfaces: offered, needs }) => (
        <Item
          key={id}
          title={id}
          notes={smallPrint(
            ...offered.map((it) => surfaces[it]),
            needs.length ? t.needs(needs.join(", ")) : t.pure,
          )}
          actions={
            <LinkButton to={address.with({ function: mind ? `${mind}:${id}` : id })} label={verbs.call} />
          }
        >
          <p className="prose">{spelledOut(description)}</p>
        </Item>
      ))}
      {manifest.tools.map(({ name: tool, description }) => (
        <Item key={tool} title={spelledOut(tool)}>
          <p className="prose">{spelledOut(description)}</p>
        </Item>
      ))}
    </List>
  );
}
