import { FlaskConical } from "lucide-react";
import { useState, type ReactNode } from "react";
import { Link, useLocation } from "wouter";
import { Button, LinkButton } from "../design/buttons";
import { CommandButton, ConfirmButton } from "../design/commands";
import { Loaded, Problem } from "../design/feedback";
import { Choice, named, Picker, TextField } from "../design/fields";
import { FormButton } from "../design/forms";
import { Page } from "../design/layout";
import { badges, Facts, Fold, List, smallPrint } from "../design/lists";
import { count, firing, moment, spent } from "../i18n/format";
import { keysOf, messages } from "../i18n/messages";
import { completions, words } from "../i18n/vocabulary";
import { ScopeName } from "../limits/scopes";
import { RunLink } from "../runs/RunLink";
import { Errand } from "../setup/Errand";
import { variant } from "../wire/host";
import { useCommand, useReading } from "../wire/readings";
import type { CapabilityMode, ReplayReport, TrialDetail } from "../wire/schema";
import { comparing, trialKinds } from "./marks";
import { TrialChat, useInside } from "./TrialChat";

const t = messages({
  title: (name: string) => [`Trial: ${name}`, `试验：${name}`],
  banner: [
    "This is a trial. What it sends reaches nobody, and the real agent is not changed. Its model calls are paid for.",
    "这是一次试验。它发出的内容不会到达任何人，真实的智能体也不会改变。模型调用照常计费。",
  ],
  keep: ["Keep", "保留"],
  release: ["Do not keep", "不再保留"],
  deleting: [
    "The trial and its files are deleted. What it cost stays.",
    "试验及其文件将被删除，费用记录仍然保留。",
  ],
  expires: ["To be deleted on", "删除时间"],
  evaluation: ["Its evaluation", "所属评估"],
  clock: ["Its clock", "试验时钟"],
  now: ["Now", "当前"],
  next: ["Next due", "下一项"],
  recorded: ["with what the recorded calls had cost", "含记录中调用原本的费用"],
  step: ["Go to the next", "跳到下一项"],
  advance: ["Let time pass", "让时间流逝"],
  span: ["Span of time", "时长"],
  inject: ["Give it an event", "注入事件"],
  source: ["From", "来源"],
  fresh: ["A new webhook", "新的 Webhook"],
  task: ["What to do with it", "如何处理"],
  payload: ["Payload", "内容"],
  capabilities: ["What it can use", "可用的能力"],
  original: ["Original", "原始运行"],
  from: ["Model called from", "重新调用模型始于"],
  ended: ["Ended", "结束状态"],
  waits: ["It still waits for something", "仍在等待"],
  replayed: ["From the record", "取自记录的调用"],
  called: ["Real model calls", "真实的模型调用"],
  gaps: ["Not covered", "未覆盖"],
});

const replies = badges({
  same: ["Same reply", "回复相同", "good"],
  other: ["Another reply", "回复不同", "warn"],
});

const modes: Record<CapabilityMode, string> = messages({
  real: ["On its own files", "使用自己的文件"],
  substituted: ["Substituted", "被替代"],
  unsupported: ["Unsupported", "不支持"],
});

/** By their minutes. */
const spans = messages({
  10: ["10 minutes", "10 分钟"],
  60: ["An hour", "1 小时"],
  1440: ["A day", "1 天"],
  10080: ["A week", "1 周"],
});

export function TrialPage({ id }: { id: string }): ReactNode {
  return <Loaded reading={useReading({ trial: { trial: id } })}>{(detail) => <Shown {...detail} />}</Loaded>;
}

function Shown(detail: TrialDetail): ReactNode {
  const { id: trial, name, kind, agent, now, expires, running, evaluation, replay } = detail.trial;
  const { next, cost, outputs, capabilities } = detail;
  const [, navigate] = useLocation();
  const [minutes, setMinutes] = useState("60");
  const driving = useCommand();
  const drive = (how: { until?: number; step?: boolean } = {}): void =>
    driving.mutate({ run_trial: { trial, ...how } });
  const driver = variant(driving.data, "started")?.run ?? running;
  const busy = driving.isPending || running != null;
  const usable = keysOf(modes).map((mode) => [
    modes[mode],
    capabilities.flatMap((it) => (it.mode === mode ? it.name : [])).join(", ") || words.none,
  ]);
  return (
    <Page
      title={t.title(name === trial ? trialKinds[kind] : name)}
      about={smallPrint(
        trialKinds[kind],
        <ScopeName scope={{ agent }} />,
        evaluation && <Link href={`/evaluations/${evaluation}`}>{t.evaluation}</Link>,
        expires && `${t.expires} ${moment(expires)}`,
      )}
      actions={
        <>
          <CommandButton
            label={expires == null ? t.release : t.keep}
            command={{ keep_trial: { trial, kept: expires != null } }}
          />
          <ConfirmButton
            command={{ delete_trial: { trial } }}
            label={words.delete}
            consequence={t.deleting}
            onDone={() => navigate("/trials")}
          />
        </>
      }
    >
      <p className="callout trial-banner" role="note">
        <FlaskConical />
        {t.banner}
      </p>
      {replay && <Report trial={trial} title={trialKinds[kind]} report={replay} />}
      <TrialChat trial={trial} outputs={outputs} onWork={drive}>
        <Problem error={driving.error} />
        {driver && <Errand key={driver} run={driver} quiet />}
      </TrialChat>
      <List title={t.clock}>
        <Facts
          rows={{
            [t.now]: firing(now),
            [t.next]: next == null ? words.none : firing(next),
            [words.cost]: replay ? `${spent(cost)} (${t.recorded})` : spent(cost),
          }}
        />
        <div className="row wrap">
          <Picker aria-label={t.span} choices={spans} value={minutes} onChange={setMinutes} />
          <Button
            label={t.advance}
            disabled={busy}
            onClick={() => drive({ until: now + Number(minutes) * 60_000 })}
          />
          <Button label={t.step} disabled={busy || next == null} onClick={() => drive({ step: true })} />
          <EventButton trial={trial} onDone={() => drive()} />
        </div>
      </List>
      <Fold title={t.capabilities}>
        <div className="padded">
          <Facts rows={Object.fromEntries(usable)} />
        </div>
      </Fold>
    </Page>
  );
}

function Report({ trial, title, report }: { trial: string; title: string; report: ReplayReport }): ReactNode {
  const { original, run, from_turn, completion, same_reply, replayed, model_calls, not_covered } = report;
  return (
    <List
      title={title}
      actions={
        <>
          {same_reply ? replies.same : replies.other}
          <LinkButton to={comparing({ run: original }, { trial, run })} label={words.sides} />
        </>
      }
    >
      <Facts
        rows={{
          [t.original]: <RunLink run={original} by="task" />,
          [t.from]: from_turn != null && words.turn(from_turn),
          [t.ended]: completion ? completions[completion] : t.waits,
          [t.replayed]: count(replayed),
          [t.called]: count(model_calls),
          [t.gaps]: <span className="prose">{not_covered.join("\n") || words.none}</span>,
        }}
      />
    </List>
  );
}

function EventButton({ trial, onDone }: { trial: string; onDone(): void }): ReactNode {
  const sources = useInside(trial, "sources").data?.sources.map(({ id, task }) => [id, task] as const) ?? [];
  const [source, setSource] = useState("");
  return (
    <FormButton
      label={t.inject}
      submit={t.inject}
      onDone={onDone}
      command={(entries) => ({
        inject_event: {
          trial,
          event: { ...entries.some("source", "task"), payload: entries.exact("payload") },
        },
      })}
    >
      {sources.length > 0 && (
        <Choice {...named(t, "source")} choices={[["", t.fresh], ...sources]} onChange={setSource} />
      )}
      {!source && <TextField label={t.task} name="task" />}
      <TextField label={t.payload} name="payload" className="mono" rows={4} optional />
    </FormButton>
  );
}
