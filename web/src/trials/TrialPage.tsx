import { FlaskConical, Square } from "lucide-react";
import { useState, type ReactNode } from "react";
import { Link, useLocation } from "wouter";
import { DialogButton } from "../design/Dialog";
import { Badge, Loaded, Problem, When } from "../design/feedback";
import { CommandButton, CommandForm, ConfirmButton, Field, Options } from "../design/forms";
import { Card, Fact, Page } from "../design/layout";
import { count, firing, shortId, spent } from "../i18n/format";
import { keysOf, messages } from "../i18n/messages";
import { completions, words } from "../i18n/vocabulary";
import { ScopeName } from "../limits/scopes";
import { RunLink } from "../runs/RunLink";
import { Errand } from "../setup/Errand";
import { variant } from "../wire/host";
import { useCommand, useReading } from "../wire/readings";
import type { CapabilityMode, ReplayReport, TrialDetail } from "../wire/schema";
import { useInside } from "./inside";
import { comparing, trialKinds } from "./marks";
import { TrialChat } from "./TrialChat";

const t = messages({
  title: [(name: string) => `Trial: ${name}`, (name: string) => `试验：${name}`],
  banner: [
    "This is a trial. What it sends reaches nobody, and the real agent is not changed. Its model calls are paid for.",
    "这是一次试验。它发出的内容不会到达任何人，真实的智能体也不会改变。模型调用照常计费。",
  ],
  keep: ["Keep", "保留"],
  release: ["Do not keep", "不再保留"],
  delete: ["Delete", "删除"],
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
  same: ["Same reply", "回复相同"],
  other: ["Another reply", "回复不同"],
  replayed: ["From the record", "取自记录的调用"],
  called: ["Real model calls", "真实的模型调用"],
  gaps: ["Not covered", "未覆盖"],
  sides: ["Side by side", "并排比较"],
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
  const reading = useReading({ trial: { trial: id } });
  return reading.data ? (
    <Shown detail={reading.data} error={reading.error} />
  ) : (
    <Page title={t.title(id)}>
      <Loaded reading={reading}>{() => null}</Loaded>
    </Page>
  );
}

function Shown({ detail, error }: { detail: TrialDetail; error: Error | null }): ReactNode {
  const { id: trial, name, kind, agent, now, expires, running, evaluation, replay } = detail.trial;
  const [, navigate] = useLocation();
  const [minutes, setMinutes] = useState("60");
  const driving = useCommand();
  const drive = (how: { until?: number; step?: boolean } = {}): void =>
    driving.mutate({ run_trial: { trial, ...how } });
  const driver = variant(driving.data, "started")?.run ?? running;
  const busy = driving.isPending || running != null;
  return (
    <Page
      title={t.title(name === trial ? shortId(trial) : name)}
      about={
        <div className="row wrap small run-facts">
          <Badge>{trialKinds[kind]}</Badge>
          <ScopeName scope={{ agent }} />
          {evaluation && <Link href={`/evaluations/${evaluation}`}>{t.evaluation}</Link>}
          {expires != null && (
            <span>
              {t.expires} <When t={expires} />
            </span>
          )}
        </div>
      }
      actions={
        <>
          <CommandButton command={{ keep_trial: { trial, kept: expires != null } }}>
            {expires == null ? t.release : t.keep}
          </CommandButton>
          <ConfirmButton
            command={{ delete_trial: { trial } }}
            label={t.delete}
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
      <Problem error={error} />
      {replay && <Report trial={trial} title={trialKinds[kind]} report={replay} />}
      <TrialChat detail={detail} onWork={drive}>
        <Problem error={driving.error} />
        {driver && <Errand key={driver} run={driver} quiet />}
      </TrialChat>
      <Card title={t.clock}>
        <div className="padded stack">
          <dl className="facts">
            <Fact label={t.now}>
              <When t={now} as={firing} />
            </Fact>
            <Fact label={t.next}>
              {detail.next == null ? words.none : <When t={detail.next} as={firing} />}
            </Fact>
            <Fact label={words.cost}>
              {spent(detail.cost)} {replay && <span className="muted">({t.recorded})</span>}
            </Fact>
          </dl>
          <div className="row wrap">
            <select aria-label={t.span} value={minutes} onChange={({ target }) => setMinutes(target.value)}>
              <Options labels={spans} />
            </select>
            <button disabled={busy} onClick={() => drive({ until: now + Number(minutes) * 60_000 })}>
              {t.advance}
            </button>
            <button disabled={busy || detail.next == null} onClick={() => drive({ step: true })}>
              {t.step}
            </button>
            <DialogButton label={t.inject} title={t.inject}>
              {(close) => (
                <EventForm
                  trial={trial}
                  onDone={() => {
                    close();
                    drive();
                  }}
                />
              )}
            </DialogButton>
            {running && (
              <CommandButton
                className="danger"
                command={{ control: { target: { run: running }, action: "abort" } }}
              >
                <Square />
                {words.stop}
              </CommandButton>
            )}
          </div>
        </div>
      </Card>
      <Card title={t.capabilities}>
        <dl className="padded facts">
          {keysOf(modes).map((mode) => (
            <Fact key={mode} label={modes[mode]}>
              <code>
                {detail.capabilities.flatMap((it) => (it.mode === mode ? it.name : [])).join(", ") ||
                  words.none}
              </code>
            </Fact>
          ))}
        </dl>
      </Card>
    </Page>
  );
}

function Report({ trial, title, report }: { trial: string; title: string; report: ReplayReport }): ReactNode {
  const { original, run, from_turn, completion, same_reply, replayed, model_calls, not_covered } = report;
  return (
    <Card
      title={title}
      actions={
        <>
          <Badge tone={same_reply ? "good" : "warn"}>{same_reply ? t.same : t.other}</Badge>
          <Link className="button" href={comparing({ run: original }, { trial, run })}>
            {t.sides}
          </Link>
        </>
      }
    >
      <dl className="padded facts">
        <Fact label={t.original}>
          <RunLink run={original} by="task" />
        </Fact>
        {from_turn != null && <Fact label={t.from}>{words.turn(from_turn)}</Fact>}
        <Fact label={t.ended}>{completion ? completions[completion] : t.waits}</Fact>
        <Fact label={t.replayed}>{count(replayed)}</Fact>
        <Fact label={t.called}>{count(model_calls)}</Fact>
        <Fact label={t.gaps}>
          {not_covered.length ? not_covered.map((gap, index) => <p key={index}>{gap}</p>) : words.none}
        </Fact>
      </dl>
    </Card>
  );
}

function EventForm({ trial, onDone }: { trial: string; onDone(): void }): ReactNode {
  const sources = useInside(trial, "sources").data?.sources ?? [];
  const [source, setSource] = useState("");
  return (
    <CommandForm
      submit={t.inject}
      onDone={onDone}
      command={(entries) => ({
        inject_event: {
          trial,
          event: {
            source: source || null,
            task: entries.optional("task"),
            payload: entries.exact("payload"),
          },
        },
      })}
    >
      {sources.length > 0 && (
        <Field label={t.source}>
          <select value={source} onChange={({ target }) => setSource(target.value)}>
            <Options
              labels={Object.fromEntries([["", t.fresh], ...sources.map(({ id, task }) => [id, task])])}
            />
          </select>
        </Field>
      )}
      {!source && (
        <Field label={t.task}>
          <input name="task" required />
        </Field>
      )}
      <Field label={t.payload}>
        <textarea name="payload" className="mono" rows={4} />
      </Field>
    </CommandForm>
  );
}
