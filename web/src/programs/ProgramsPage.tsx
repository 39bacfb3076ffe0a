import type { ReactNode } from "react";
import { Link, useLocation, useParams } from "wouter";
import { AddButton } from "../design/Dialog";
import { Loaded } from "../design/feedback";
import { Page, Tabs } from "../design/layout";
import { keysOf, messages } from "../i18n/messages";
import { titles } from "../i18n/titles";
import { AgentChoice, WithAgent } from "../team/minds";
import { useReading, useSnapshot } from "../wire/readings";
import type { Agent } from "../wire/schema";
import { Bound } from "./Bound";
import { Code } from "./Code";
import { Console } from "./Console";
import { Editor } from "./Editor";
import { History } from "./History";
import { programsAt, verbs } from "./names";
import { Comparison } from "./Revisions";
import { DEFAULT, examplesIn, NEW_BLUEPRINT } from "./sources";
import { State } from "./State";
import "./programs.css";

const t = messages({
  about: [
    "How an agent thinks, and the tools that it has of its own. A change applies from the next call on.",
    "智能体如何思考，以及它自己的工具。更改从下一次调用起生效。",
  ],
  add: ["New program", "新建程序"],
  blueprint: ["An empty blueprint", "空白蓝图"],
  default: ["A copy of the default program", "默认程序的副本"],
  examples: ["Or begin with an example", "或从示例开始"],
  bound: ["Adopted", "已采用"],
  editor: ["Editor", "编辑器"],
  state: ["State", "状态"],
  history: ["History", "历史"],
  contract: ["Interface", "接口"],
});

const tabs = {
  "": t.bound,
  edit: t.editor,
  call: verbs.call,
  state: t.state,
  history: t.history,
  contract: t.contract,
};

export function ProgramsPage(): ReactNode {
  const { view = "" } = useParams<{ view?: string }>();
  const [, navigate] = useLocation();
  const tab = view === "compare" ? "history" : (keysOf(tabs).find((name) => name === view) ?? "");
  return (
    <WithAgent>
      {(agent) => (
        <Page
          title={titles.programs}
          about={t.about}
          actions={
            <>
              <AgentChoice agent={agent} onChange={(id) => navigate(programsAt(id, tab))} />
              <AddButton label={t.add}>
                {(close) => <Beginnings agent={agent.id} onChoice={close} />}
              </AddButton>
            </>
          }
        >
          <Tabs
            tabs={keysOf(tabs).map((name) => ({
              label: tabs[name],
              href: programsAt(agent.id, name),
              current: name === tab,
            }))}
          />
          <View agent={agent} view={view} />
        </Page>
      )}
    </WithAgent>
  );
}

function View({ agent, view }: { agent: Agent; view: string }): ReactNode {
  const reading = useReading({ programs: { agent: agent.id } });
  if (view === "state") return <State agent={agent} />;
  if (view === "contract") return <Contract agent={agent.id} />;
  return (
    <Loaded reading={reading}>
      {(answer) => {
        const given = { agent, ...answer };
        if (view === "edit") return <Editor {...given} />;
        if (view === "call") return <Console {...given} />;
        if (view === "history") return <History {...given} />;
        return view === "compare" ? <Comparison {...given} /> : <Bound {...given} />;
      }}
    </Loaded>
  );
}

function Beginnings({ agent, onChoice }: { agent: string; onChoice(): void }): ReactNode {
  const link = (from: string, label: ReactNode): ReactNode => (
    <Link key={from} className="button" href={programsAt(agent, "edit", { from })} onClick={onChoice}>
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
  return (
    <Loaded reading={useSnapshot({ library: { agent, topic: "contract" } })}>
      {({ text }) => (
        <div className="card">
          <Code path="abide.d.ts" text={text} />
        </div>
      )}
    </Loaded>
  );
}
