import { Hammer } from "lucide-react";
import { useState, type ReactNode } from "react";
import { Button, LinkButton } from "../design/buttons";
import { ConfirmButton } from "../design/commands";
import { DialogButton } from "../design/Dialog";
import { Callout, later, Loaded, Problem } from "../design/feedback";
import { Check } from "../design/fields";
import { Card } from "../design/layout";
import { messages } from "../i18n/messages";
import { words } from "../i18n/vocabulary";
import { Errand } from "../setup/Errand";
import { useAddress } from "../shell/address";
import { EvaluateButton } from "../trials/EvaluateForm";
import { variant } from "../wire/host";
import { useCommand, useDerived, useSnapshot } from "../wire/readings";
import type { Diagnostic, ProgramSource } from "../wire/schema";
import { Adopt } from "./Adopt";
import { parse } from "./blueprint/blueprint";
import { Code } from "./Code";
import { CallForm } from "./Call";
import { useLastOrigin, useStored } from "./drafts";
import { FileBar } from "./FileBar";
import { programsAt, verbs, type Programs } from "./names";
import { Report } from "./Report";
import { formerOf, InterfaceDiff } from "./Revisions";
import { isBlueprint, sourceOf } from "./sources";

const Graph = later(() => import("./blueprint/Graph"));

const t = messages({
  graph: ["Show the graph", "显示图形"],
  json: ["Show the JSON", "显示 JSON"],
  tsc: ["Full type check", "完整类型检查"],
  discarding: ["The editor goes back to the files that it began with.", "编辑器将恢复为最初的文件。"],
  setAside: [
    "This is the code that the rollback brought back. Your edits from before it are set aside.",
    "这是回滚后恢复的代码。你在回滚之前的修改已另行保留。",
  ],
  bringBack: ["Open those edits", "打开那些修改"],
  result: ["Latest build", "最近一次构建"],
  edited: ["There have been edits since this build.", "此次构建之后又有修改。"],
  adds: (name: string) => [`Adopting adds it as ${name}.`, `采用后将新增 ${name}。`],
  replaces: (name: string) => [`Adopting replaces ${name}.`, `采用后将替换当前的 ${name}。`],
  try: (id: string) => [`Try ${id}`, `试用 ${id}`],
  trying: [
    "What it calls really happens. What it saves as state is dropped.",
    "它发起的调用会真实执行，但保存的状态会被丢弃。",
  ],
});

const FIRST_EXAMPLE = "words.ts";

interface Draft {
  /** Blank for the name that the host gives it. */
  name: string;
  source: ProgramSource;
}

export function Editor(props: Programs): ReactNode {
  const { agent, programs, builds } = props;
  const origin = useAddress().get("from") ?? FIRST_EXAMPLE;
  const name = [...programs, ...builds].find(({ artifact }) => artifact === origin)?.name ?? "";
  const reading = useDerived(["fixed", "source", agent.id, origin], () => sourceOf(agent.id, origin));
  return (
    <Loaded reading={reading}>
      {(source) => <Editing key={origin} {...props} origin={origin} first={{ name, source }} />}
    </Loaded>
  );
}

function Editing(props: Programs & { origin: string; first: Draft }): ReactNode {
  const { agent, builds, adoptions, origin, first } = props;
  // Edits that were adopted and then rolled back must not stand in for the code that runs again.
  const [rollbacks] = useState(
    adoptions.filter((it) => it.rolled_back && (it.replaced ?? formerOf([], it.name)) === origin).length,
  );
  const [stored, store] = useStored<Draft & { rollbacks: number }>(`program.${agent.id}.${origin}`);
  const [, setLast] = useLastOrigin(agent.id);
  const edits = stored && stored.rollbacks >= rollbacks ? stored : undefined;
  const setEdits = (next?: Draft): void => {
    store(next && { ...next, rollbacks });
    setLast(next && { from: origin });
  };
  const { name, source } = edits ?? first;
  const [chosen, setChosen] = useState(source.entry);
  const path = Object.hasOwn(source.files, chosen) ? chosen : source.entry;
  const [drawn, setDrawn] = useState(true);
  const [place, setPlace] = useState<Diagnostic>();
  const [replacements, setReplacements] = useState(0);
  const [tsc, setTsc] = useState(true);
  const [sent, setSent] = useState<string>();
  const sending = useCommand();
  const run = variant(sending.data, "started")?.run;
  const build = builds.find((it) => it.run === run);
  const now = JSON.stringify([name, source]);
  const text = source.files[path]!;
  const write = (next: string): void =>
    setEdits({ name, source: { ...source, files: { ...source.files, [path]: next } } });

  function replace(next?: Draft): void {
    setEdits(next);
    setReplacements(replacements + 1);
    sending.reset();
  }

  function show(file: string, at?: Diagnostic): void {
    setChosen(file);
    setPlace(at);
    if (at) setDrawn(false);
  }

  function send(): void {
    setSent(now);
    const named =
      name.trim() || (isBlueprint(source.entry) && parse(source.files[source.entry]!)?.id) || null;
    sending.mutate({ build_program: { agent: agent.id, name: named, source, tsc } });
  }

  return (
    <>
      {stored && !edits && (
        <Callout text={t.setAside} action={<Button label={t.bringBack} onClick={() => replace(stored)} />} />
      )}
      <section
        className="card"
        onKeyDown={(event) => {
          if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
          event.preventDefault();
          send();
        }}
      >
        <header className="row wrap">
          <FileBar
            source={source}
            path={path}
            onChoice={show}
            onChange={(next) => setEdits({ name, source: next })}
          />
          {isBlueprint(path) && (
            <Button className="quiet" label={drawn ? t.json : t.graph} onClick={() => setDrawn(!drawn)} />
          )}
        </header>
        <div className="ruled" key={`${replacements} ${path}`}>
          {isBlueprint(path) && drawn ? (
            <Graph agent={agent.id} text={text} onChange={write} />
          ) : (
            <Code
              path={path}
              text={text}
              onChange={write}
              diagnostics={build?.report.diagnostics}
              place={place}
            />
          )}
        </div>
        <div className="padded row wrap">
          <Button
            className="primary"
            icon={Hammer}
            label={verbs.build}
            busy={sending.isPending}
            aria-keyshortcuts="Control+S Meta+S"
            onClick={send}
          />
          <input
            aria-label={words.name}
            placeholder={`${words.name} (${words.optional})`}
            autoCapitalize="off"
            value={name}
            onChange={({ target }) => setEdits({ name: target.value, source })}
          />
          {/\.ts$/i.test(source.entry) && <Check label={t.tsc} checked={tsc} onValue={setTsc} />}
          <span className="grow" />
          {edits && (
            <ConfirmButton label={words.discardEdits} consequence={t.discarding} command={() => replace()} />
          )}
        </div>
      </section>
      <Problem error={sending.error} />
      {run && !build && <Errand key={run} run={run} quiet />}
      {build && (
        <Card title={t.result}>
          <div className="padded stack" role="status">
            <Report {...build.report} onPlace={(at) => show(at.file, at)} />
            {sent !== now ? (
              <p className="muted">{t.edited}</p>
            ) : (
              build.artifact && <Candidate {...props} artifact={build.artifact} name={build.name} />
            )}
          </div>
        </Card>
      )}
    </>
  );
}

function Candidate(props: Programs & { artifact: string; name: string }): ReactNode {
  const { agent, programs, artifact, name } = props;
  const [from] = useState(formerOf(programs, name));
  const functions = useSnapshot({ artifact: { agent: agent.id, artifact } }).data?.manifest.functions;
  return (
    <>
      <p>{from ? t.replaces(name) : t.adds(name)}</p>
      <InterfaceDiff agent={agent.id} from={from} to={artifact} />
      <Adopt {...props}>
        {functions?.map((managed) => (
          <DialogButton key={managed.id} label={t.try(managed.id)}>
            <CallForm to={agent.id} artifact={artifact} managed={managed} tried />
            <p className="muted small">{t.trying}</p>
          </DialogButton>
        ))}
        <EvaluateButton agent={agent} artifact={artifact} />
        <LinkButton
          to={programsAt(agent.id, "compare", { from, to: artifact })}
          label={verbs.compare}
          look="quiet"
        />
      </Adopt>
    </>
  );
}
