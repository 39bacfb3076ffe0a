import { useState, type ReactNode } from "react";
import { Redirect, useLocation } from "wouter";
import { LinkButton } from "../design/buttons";
import { DialogButton } from "../design/Dialog";
import { Loaded } from "../design/feedback";
import { Choice, Field, Suggestions, TextField } from "../design/fields";
import { CommandForm, type Entries } from "../design/forms";
import { Aside } from "../design/lists";
import { messages } from "../i18n/messages";
import { words } from "../i18n/vocabulary";
import { pretty, JsonInput } from "../schema/SchemaForm";
import { useErrand } from "../setup/Errand";
import { useMembers } from "../team/minds";
import { useReading, useSnapshot } from "../wire/readings";
import type { NewReplay, RunSummary } from "../wire/schema";
import { ChangeFields, changeOf } from "./Change";
import { comparing } from "./marks";

const t = messages({
  open: ["Replay…", "回放…"],
  replay: ["Replay in a trial", "在试验中回放"],
  how: ["How", "方式"],
  free: ["Every answer comes from the record. No model is called.", "所有回答都取自记录，不调用模型。"],
  paid: ["From that turn on a model is called, and paid for.", "从该轮起会调用模型并计费。"],
  turn: ["From turn", "起始轮次"],
  words: ["What it says", "它说的话"],
  tool: ["Tool", "工具"],
  result: ["What the tool gives", "工具返回的内容"],
  make: ["Make a case", "生成用例"],
  suite: ["Suite", "用例集"],
  suiteHint: ["A new name makes a new suite.", "输入新名称即可新建用例集。"],
  name: ["Name of the case", "用例名称"],
  read: ["What the case holds", "用例的内容"],
  check: [
    "It expects what this run did. Edit it in its suite.",
    "用例以此次运行的做法为预期，可在用例集中修改。",
  ],
  compare: ["Compare", "比较"],
});

const ways = messages({
  replay: ["Replay: as it was recorded", "回放：与记录一致"],
  again: ["Re-evaluation: ask a model again", "重新评估：再次询问模型"],
  say: ["Counterfactual: it says something else", "反事实：它说了别的话"],
  call: ["Counterfactual: it makes another call", "反事实：它发起了别的调用"],
  result: ["Counterfactual: a tool gives another result", "反事实：工具返回了别的结果"],
});

/** What can be made of a run that has ended. */
export function FromRun({ run }: { run: RunSummary }): ReactNode {
  return (
    <>
      <DialogButton label={t.open} title={t.replay}>
        <ReplayForm run={run} />
      </DialogButton>
      <DialogButton label={t.make}>
        <CaseForm run={run} />
      </DialogButton>
      <LinkButton to={comparing({ run: run.run })} label={t.compare} />
    </>
  );
}

function replayOf(way: string, entries: Entries): Omit<NewReplay, "run"> {
  const [tool, text] = [entries.text("tool"), entries.exact("text")];
  return {
    from_turn: entries.number("turn"),
    change: changeOf(entries),
    instead:
      way === "say"
        ? { say: text }
        : way === "call"
          ? { call: { tool, args: JSON.parse(text.trim() || "{}") } }
          : null,
    substitutes: way === "result" ? [{ tool, result: text }] : [],
  };
}

function ReplayForm({ run }: { run: RunSummary }): ReactNode {
  const [way, setWay] = useState("replay");
  const agent = useMembers().find((member) => member.agent.id === run.agent)?.agent;
  const [errand, follow] = useErrand({ reply: (trial) => <Redirect to={`/trials/${trial}`} /> });
  return (
    <>
      <CommandForm
        submit={t.replay}
        command={(entries) => ({ replay: { run: run.run, ...replayOf(way, entries) } })}
        stays
        onSend={follow}
        onDone={follow}
      >
        <Choice
          label={t.how}
          hint={way === "replay" ? t.free : t.paid}
          choices={ways}
          value={way}
          onChange={setWay}
        />
        {way !== "replay" && (
          <TextField
            label={t.turn}
            name="turn"
            type="number"
            min={1}
            max={Math.max(run.turns, 1)}
            defaultValue={1}
          />
        )}
        {(way === "call" || way === "result") && <TextField label={t.tool} name="tool" />}
        {way === "call" && (
          <Field label={words.arguments}>
            <JsonInput name="text" placeholder="{}" />
          </Field>
        )}
        {(way === "say" || way === "result") && (
          <TextField label={way === "say" ? t.words : t.result} name="text" rows={3} required={false} />
        )}
        {way !== "replay" && agent && <ChangeFields agent={agent} />}
      </CommandForm>
      {errand}
    </>
  );
}

function CaseForm({ run: { run, agent } }: { run: RunSummary }): ReactNode {
  const [, navigate] = useLocation();
  const own = useReading({ suites: { agent } }).data?.suites.filter((kept) => kept.agent);
  const reading = useSnapshot({ case: { run } });
  const made = reading.data;
  if (!made) return <Loaded reading={reading} />;
  return (
    <CommandForm
      submit={t.make}
      command={(entries) => ({
        add_case: { run, suite: entries.text("suite"), name: entries.text("name") },
      })}
      onDone={() => navigate(`/trials?agent=${agent}`)}
    >
      <TextField label={t.suite} hint={t.suiteHint} name="suite" list="suites" defaultValue="from-runs" />
      <Suggestions id="suites" values={own?.map(({ suite }) => suite.name) ?? []} />
      <TextField label={t.name} hint={t.check} name="name" defaultValue={made.name} />
      <Aside title={t.read}>
        <pre className="text">{pretty(made)}</pre>
      </Aside>
    </CommandForm>
  );
}
