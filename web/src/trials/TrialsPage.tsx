import { Plus } from "lucide-react";
import type { ReactNode } from "react";
import { useLocation, useParams } from "wouter";
import { When } from "../design/feedback";
import { Checks, TextField } from "../design/fields";
import { FormButton } from "../design/forms";
import { Page } from "../design/layout";
import { badges, Item, List, smallPrint } from "../design/lists";
import { moment } from "../i18n/format";
import { messages } from "../i18n/messages";
import { titles } from "../i18n/titles";
import { words } from "../i18n/vocabulary";
import { ScopeName } from "../limits/scopes";
import { AgentChoice, WithAgent } from "../team/minds";
import { variant } from "../wire/host";
import { useReading } from "../wire/readings";
import type { Agent, AgentPart } from "../wire/schema";
import { ChangeFields, changeOf } from "./Change";
import { EvaluateButton } from "./EvaluateForm";
import { EvaluationItem, trialKinds } from "./marks";
import { Suites } from "./Suites";
import { TrialPage } from "./TrialPage";

const t = messages({
  add: ["New trial", "新建试验"],
  parts: ["What is copied", "复制的内容"],
  never: ["No secret, grant, channel or person is ever copied.", "密钥、授权、渠道和成员永远不会被复制。"],
  kept: ["Kept", "已保留"],
  about: [
    "Try a change on a copy of an agent before you make it for real: talk to the copy, or score it on test cases. Nothing real is touched, but its model calls are paid for.",
    "在真正做出改动之前，先在智能体的副本上试一试：与副本对话，或用测试用例给它打分。不会触及真实数据，但模型调用照常计费。",
  ],
  trials: ["Copies to talk to", "可对话的副本"],
  empty: [
    "There is no trial. Make one here, or replay a run from its page.",
    "还没有试验。可以在这里新建，也可以在运行页面回放一次运行。",
  ],
  deleted: (at: string) => [`To be deleted on ${at}`, `将于 ${at} 删除`],
  evaluations: ["Evaluations", "评估"],
  evaluate: ["New evaluation", "新建评估"],
  unevaluated: [
    "Would a cheaper model do as well? An evaluation runs the same cases with and without one change, and gives a verdict.",
    "更便宜的模型是否同样好用？评估会在有无某项改动的两种情况下运行同一批用例，并给出结论。",
  ],
});

const states = badges({ running: ["Running", "运行中", "busy"], paused: ["Paused", "已暂停"] });

const parts: Record<AgentPart, string> = messages({
  program: ["Programs", "程序"],
  settings: ["Settings", "设置"],
  skills: ["Skills", "技能"],
  know_how: ["Know-how", "经验"],
  memory: ["Memory", "记忆"],
  state: ["State", "状态"],
  schedules: ["Schedules", "日程"],
  workspace: ["Workspace", "工作区"],
});

export default function TrialsPage(): ReactNode {
  const { trial } = useParams<{ trial?: string }>();
  return trial ? (
    <TrialPage key={trial} id={trial} />
  ) : (
    <WithAgent>{(agent) => <All agent={agent} />}</WithAgent>
  );
}

function All({ agent }: { agent: Agent }): ReactNode {
  const trials = useReading("trials");
  return (
    <Page title={titles.trials} about={t.about} actions={<AgentChoice agent={agent} />}>
      <List title={t.trials} empty={t.empty} actions={<NewTrial agent={agent} />} reading={trials}>
        {trials.data?.trials.map(({ id, name, kind, agent: whose, created, running, expires }) => (
          <Item
            key={id}
            title={name === id ? trialKinds[kind] : name}
            href={`/trials/${id}`}
            actions={running ? states.running : states.paused}
            notes={smallPrint(
              name !== id && trialKinds[kind],
              <ScopeName scope={{ agent: whose }} />,
              <When t={created} />,
              expires == null ? t.kept : t.deleted(moment(expires)),
            )}
          />
        ))}
      </List>
      <List
        title={t.evaluations}
        empty={t.unevaluated}
        actions={<EvaluateButton agent={agent} label={t.evaluate} />}
        reading={useReading({ evaluations: {} })}
      >
        {({ evaluations }) => evaluations.map((it) => <EvaluationItem key={it.id} evaluation={it} />)}
      </List>
      <Suites agent={agent} />
    </Page>
  );
}

function NewTrial({ agent }: { agent: Agent }): ReactNode {
  const [, navigate] = useLocation();
  return (
    <FormButton
      icon={Plus}
      className="primary"
      label={t.add}
      submit={words.create}
      command={(entries) => ({
        create_trial: {
          agent: agent.id,
          name: entries.optional("name"),
          start: { parts: entries.all("parts") as AgentPart[] },
          change: changeOf(entries),
        },
      })}
      onDone={(answer) => navigate(`/trials/${variant(answer, "trial")!.trial.id}`)}
    >
      <TextField label={words.name} name="name" optional />
      <Checks label={t.parts} hint={t.never} name="parts" choices={parts} ticked={() => true} />
      <ChangeFields agent={agent} />
    </FormButton>
  );
}
