import { ChevronRight, FilePen, FileText, GitFork, Globe, Mail, SquareTerminal, Wrench } from "lucide-react";
import { createContext, use, useState, type ReactNode } from "react";
import { changesIn } from "../content/changes";
import { Diff } from "../content/Diff";
import { withoutColours } from "../content/inert";
import { InspectLink } from "../content/Inspector";
import { Pictures } from "../content/Media";
import { Badge, Meter, Problem } from "../design/feedback";
import { badges } from "../design/lists";
import { RemedyAction } from "../design/Remedy";
import { FileCard } from "../files/FileLink";
import { duration } from "../i18n/format";
import { messages } from "../i18n/messages";
import { completions, environments, words } from "../i18n/vocabulary";
import { useDraft } from "../wire/drafts";
import { askAll } from "../wire/host";
import { useDerived } from "../wire/readings";
import type { Call } from "../wire/schema";

const t = messages({
  denied: ["Denied", "已拒绝"],
  unknown: ["Outcome unknown", "结果未知"],
  original: ["Full original", "完整原文"],
  shared: ["Shared with another call", "与其他调用共享"],
  cached: ["From the cache", "来自缓存"],
  exit: (code: number) => [`exit ${code}`, `退出码 ${code}`],
  cut: (n: number) => [`${n} more ${n === 1 ? "line" : "lines"}`, `还有 ${n} 行`],
});

const states = badges({
  running: ["In progress", "进行中", "busy"],
  background: ["In the background", "后台运行中", "accent"],
  asking: ["Not started", "尚未开始", "warn"],
  delivered: ["Delivered", "已送达"],
  queued: ["Queued", "已排队"],
  knocked: ["Started a run", "已发起运行"],
});

const LIVE_TAIL = 4000;
const LIVE_LINES = 14;

/** Whether the run has given its reply, so that nobody waits for its calls. */
export const InBackground = createContext(false);

function CallIcon({ call: { render, effect } }: { call: Call }): ReactNode {
  if (render === "terminal") return <SquareTerminal />;
  if (render === "diff") return <FilePen />;
  if (render === "signal") return <Mail />;
  if (render === "delegate") return <GitFork />;
  return effect === "egress" ? <Globe /> : effect === "read" ? <FileText /> : <Wrench />;
}

/** A folded call is open only while it runs, until the reader says otherwise. */
export function CallView({
  call,
  folded,
  asking,
}: {
  call: Call;
  folded: boolean;
  asking: boolean;
}): ReactNode {
  const [chosen, setChosen] = useState<boolean>();
  const draft = useDraft(call.operation);
  const inBackground = use(InBackground);
  const waiting = call.outcome === "waiting";
  const open = chosen ?? (waiting ? draft !== undefined : !folded);
  const live = draft?.said.slice(-LIVE_TAIL).split("\n").slice(-LIVE_LINES).join("\n");
  return (
    <div className="call" data-outcome={call.outcome}>
      <button aria-expanded={open} onClick={() => setChosen(!open)}>
        <CallIcon call={call} />
        <strong>{call.tool}</strong>
        <span className="mono clip grow muted">{call.subject}</span>
        {call.outcome === "failed" && <Failed code={call.code} plain={folded} />}
        {call.landing && states[call.landing]}
        {call.exit_code != null && (
          <Badge tone={call.exit_code ? "bad" : "plain"}>{t.exit(call.exit_code)}</Badge>
        )}
        {waiting || asking ? (
          states[asking ? "asking" : inBackground ? "background" : "running"]
        ) : (
          <span className="muted small took">
            {call.timing === "measured" ? call.took_us != null && duration(call.took_us) : words.unmeasured}
          </span>
        )}
        <ChevronRight className="chevron" />
      </button>
      {call.output && <Pictures text={call.output.head} />}
      {call.tool === "send_file" && call.outcome === "answered" && call.subject && (
        <div>
          <FileCard path={call.subject} />
        </div>
      )}
      {call.remedy && (open || !("see" in Object(call.remedy))) && (
        <div>
          <RemedyAction remedy={call.remedy} />
        </div>
      )}
      {open && (
        <div className="stack tight">
          <Body call={call} output={waiting ? live : call.output?.head} />
          {waiting && draft?.progress && <span className="muted small">{draft.progress.what}</span>}
          {waiting && draft?.progress?.total != null && (
            <Meter label={draft.progress.what} used={draft.progress.done} of={draft.progress.total} />
          )}
          <footer className="row wrap notes small">
            {call.output_at && (
              <InspectLink
                label={call.output?.cut ? t.cut(call.output.cut) : words.result}
                kind="result"
                id={call.output_at}
              />
            )}
            {call.output?.pinned && (
              <InspectLink label={t.original} kind="original" id={call.output.pinned} />
            )}
            <InspectLink label={words.arguments} id={call.arguments_at} />
            <span className="grow" />
            {call.reuse && <span className="muted">{"shared" in call.reuse ? t.shared : t.cached}</span>}
            {call.environment && <span className="muted">{environments[call.environment]}</span>}
          </footer>
        </div>
      )}
    </div>
  );
}

function Failed({ code, plain }: { code: Call["code"]; plain: boolean }): ReactNode {
  if (code === "E_CANCELLED") return <Badge>{completions.stopped}</Badge>;
  if (code === "E_TOOL_OUTCOME_UNKNOWN" && plain) return <Badge tone="warn">{t.unknown}</Badge>;
  return <Badge tone="bad">{(!plain && code) || (code === "E_DENIED" ? t.denied : words.failed)}</Badge>;
}

function Body({ call, output }: { call: Call; output: string | undefined }): ReactNode {
  if (call.render === "terminal") {
    return (
      <pre className="terminal bounded" tabIndex={0}>
        <b>$ {call.subject ?? call.arguments?.head ?? words.unknown}</b>
        {output && `\n${withoutColours(output)}`}
      </pre>
    );
  }
  if (call.render === "diff") {
    return (
      <>
        <StoredDiff call={call} />
        {output && <pre className={call.outcome === "failed" ? "text" : "muted"}>{output}</pre>}
      </>
    );
  }
  // One argument is what the subject already shows, but a script is too long to read there.
  const more =
    call.arguments && (!call.subject || call.tool === "script" || call.arguments.head.includes("\n"));
  return (
    <>
      {more && <pre className="muted">{call.arguments?.head}</pre>}
      {output && <pre className="text">{output}</pre>}
    </>
  );
}

function StoredDiff({ call }: { call: Call }): ReactNode {
  const locator = call.arguments_at;
  const { data, error } = useDerived(["fixed", "diff", locator], async () => {
    const parts = await askAll((offset) => ({ content: { locator, offset } }));
    return changesIn(parts.map(({ text }) => text).join("")) ?? null;
  });
  return data ? (
    <Diff lines={data} atFirst={14} />
  ) : (
    <>
      <Problem error={error} />
      <pre className="text">{call.arguments?.head}</pre>
    </>
  );
}
