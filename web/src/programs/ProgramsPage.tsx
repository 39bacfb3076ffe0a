import { use, type ReactNode } from "react";
import { Link, useParams } from "wouter";
import { LinkButton } from "../design/buttons";
import { AddButton, Closing, DialogButton } from "../design/Dialog";
import { Loaded } from "../design/feedback";
import { Page } from "../design/layout";
import { messages } from "../i18n/messages";
import { titles } from "../i18n/titles";
import { AgentChoice, WithAgent } from "../team/minds";
import { useReading, useSnapshot } from "../wire/readings";
import type { Agent } from "../wire/schema";
import { Bound } from "./Bound";
import { CallDialog } from "./Call";
import { Code } from "./Code";
import { useLastOrigin } from "./drafts";
import { Editor } from "./Editor";
import { History } from "./History";
import { programsAt, type Programs as Given } from "./names";
import { Comparison } from "./Revisions";
import { DEFAULT, examplesIn, NEW_BLUEPRINT } from "./sources";
import { State } from "./State";

const t = messages({
  add: ["New program", "新建程序"],
  blueprint: ["An empty blueprint", "空白蓝图"],
  default: ["A copy of the default program", "默认程序的副本"],
  examples: ["Or begin with an example", "或从示例开始"],
  about: [
    "An agent thinks by running a program, and can have tools that you or it wrote in TypeScript. The default program needs no attention: come here to change it, or to add a tool.",
    "智能体通过运行程序来思考，也可以拥有你或它自己用 TypeScript 编写的工具。默认程序无需照看；想修改它或添加工具时再来这里。",
  ],
  editor: ["Program editor", "程序编辑器"],
  comparison: ["Two revisions of a program", "程序的两个版本"],
  all: ["All programs", "全部程序"],
  resume: ["Back to my edits", "回到我的修改"],
  contract: ["Interface", "接口"],
});

export default function ProgramsPage(): ReactNode {
  const { view } = useParams<{ view?: string }>();
  return <WithAgent>{(agent) => <Programs key={view} agent={agent} view={view} />}</WithAgent>;
}

function Programs({ agent, view }: { agent: Agent; view?: string }): ReactNode {
  const [last] = useLastOrigin(agent.id);
  const part = view === "edit" ? t.editor : view === "compare" && t.comparison;
  const View = !part ? Overview : view === "edit" ? Editor : Comparison;
  return (
    <Page
      title={part || titles.programs}
      about={part ? <Link href={programsAt(agent.id)}>{t.all}</Link> : t.about}
      actions={
        <>
          {!part && <AgentChoice agent={agent} />}
          {!part && last && <LinkButton to={programsAt(agent.id, "edit", last)} label={t.resume} />}
          <DialogButton wide label={t.contract}>
            <Contract agent={agent.id} />
          </DialogButton>
          <AddButton label={t.add}>
            <Beginnings agent={agent.id} />
          </AddButton>
        </>
      }
      reading={useReading({ programs: { agent: agent.id } })}
    >
      {(answer) => <View agent={agent} {...answer} />}
    </Page>
  );
}

function Overview(given: Given): ReactNode {
  return (
    <>
      <Bound {...given} />
      <State agent={given.agent} />
      <History {...given} />
      <CallDialog {...given} />
    </>
  );
}

function Beginnings({ agent }: { agent: string }): ReactNode {
  const close = use(Closing);
  const link = (from: string, label: ReactNode): ReactNode => (
    <Link key={from} className="button" href={programsAt(agent, "edit", { from })} onClick={close}>
      {label}
    </Link>
  );
  return (
    <>
      <div className="row wrap">
        {link(NEW_BLUEPRINT, t.blueprint)}
        {link(DEFAULT, t.default)}
      </div>
      <h3>{t.examples}</h3>
      <Loaded reading={useSnapshot({ library: { agent, topic: "examples" } })}>
        {({ text }) => (
          <div className="row wrap">
            {Object.keys(examplesIn(text)).map((name) => link(name, <code>{name}</code>))}
          </div>
        )}
      </Loaded>
    </>
  );
}

function Contract({ agent }: { agent: string }): ReactNode {
  const reading = useSnapshot({ library: { agent, topic: "contract" } });
  return <Loaded reading={reading}>{({ text }) => <Code path="abide.d.ts" text={text} />}</Loaded>;
}
