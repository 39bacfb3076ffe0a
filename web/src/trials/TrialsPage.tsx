import { FlaskConical } from "lucide-react";
import type { ReactNode } from "react";
import { Link, useLocation, useParams } from "wouter";
import { AddButton } from "../design/Dialog";
import { Badge, Empty, Loaded, Spinner, When } from "../design/feedback";
import { CommandForm, Field } from "../design/forms";
import { Card, Page, Table } from "../design/layout";
import { keysOf, messages } from "../i18n/messages";
import { titles } from "../i18n/titles";
import { words } from "../i18n/vocabulary";
import { ScopeName } from "../limits/scopes";
import { ForAgent } from "../team/minds";
import { variant } from "../wire/host";
import { useReading } from "../wire/readings";
import type { Agent, AgentPart } from "../wire/schema";
import { ChangeFields, changeOf } from "./Change";
import { trialKinds } from "./marks";
import { TrialPage } from "./TrialPage";

const t = messages({
  about: [
    "Copies of an agent, to try a change in. Nothing real is touched, but their model calls are paid for.",
    "智能体的副本，用来试验改动。不会触及真实数据，但模型调用照常计费。",
  ],
  add: ["New trial", "新建试验"],
  create: ["Create", "创建"],
  empty: ["There is no trial", "还没有试验"],
  hint: ["Make one here, or replay a run from its page.", "可以在这里新建，也可以在运行页面回放一次运行。"],
  parts: ["What is copied", "复制的内容"],
  never: ["No secret, grant, channel or person is ever copied.", "密钥、授权、渠道和成员永远不会被复制。"],
  running: ["Running", "运行中"],
  deleted: ["To be deleted", "删除时间"],
  kept: ["Kept", "已保留"],
});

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

export function TrialsPage(): ReactNode {
  const { trial } = useParams<{ trial?: string }>();
  return trial ? <TrialPage key={trial} id={trial} /> : <List />;
}

function List(): ReactNode {
  return (
    <Page
      title={titles.trials}
      about={t.about}
      actions={
        <AddButton label={t.add}>
          {() => <ForAgent>{(agent) => <TrialForm agent={agent} />}</ForAgent>}
        </AddButton>
      }
    >
      <Loaded reading={useReading("trials")}>
        {({ trials }) => (
          <Card>
            {trials.length === 0 ? (
              <Empty icon={FlaskConical} title={t.empty} hint={t.hint} />
            ) : (
              <Table
                rows={trials}
                id={({ id }) => id}
                columns={[
                  {
                    title: words.name,
                    kind: "main",
                    cell: ({ id, name, kind, agent, created }) => (
                      <>
                        <Link href={`/trials/${id}`}>{name}</Link>
                        <div className="muted small">
                          {trialKinds[kind]} · <ScopeName scope={{ agent }} /> · <When t={created} />
                        </div>
                      </>
                    ),
                  },
                  {
                    title: words.status,
                    cell: ({ running }) =>
                      running ? (
                        <Badge tone="accent">
                          <Spinner />
                          {t.running}
                        </Badge>
                      ) : (
                        <Badge>{words.paused}</Badge>
                      ),
                  },
                  {
                    title: t.deleted,
                    kind: "extra",
                    cell: ({ expires }) => (expires == null ? t.kept : <When t={expires} />),
                  },
                ]}
              />
            )}
          </Card>
        )}
      </Loaded>
    </Page>
  );
}

function TrialForm({ agent }: { agent: Agent }): ReactNode {
  const [, navigate] = useLocation();
  return (
    <CommandForm
      submit={t.create}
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
      <Field label={words.name} optional>
        <input name="name" autoCapitalize="off" />
      </Field>
      <div className="field" role="group" aria-label={t.parts}>
        <span>{t.parts}</span>
        <div className="row wrap notes">
          {keysOf(parts).map((part) => (
            <label key={part} className="check">
              <input name="parts" type="checkbox" value={part} defaultChecked />
              {parts[part]}
            </label>
          ))}
        </div>
        <span className="muted small">{t.never}</span>
      </div>
      <ChangeFields agent={agent} />
    </CommandForm>
  );
}
