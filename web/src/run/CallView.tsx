import { useQuery } from "@tanstack/react-query";
import { ChevronRight, FilePen, FileText, GitFork, Globe, Mail, SquareTerminal, Wrench } from "lucide-react";
import { createContext, use, useState, type ReactNode } from "react";
import { changesIn, type ChangedLine } from "../content/changes";
import { Diff } from "../content/Diff";
import { withoutColours } from "../content/inert";
import { InspectLink } from "../content/Inspector";
import { Pictures } from "../content/Media";
import { Badge, Meter, Problem, Spinner } from "../design/feedback";
import { RemedyAction } from "../design/Remedy";
import { FileCard } from "../files/FileLink";
import { duration } from "../i18n/format";
import { messages } from "../i18n/messages";
import { completions, environments, words } from "../i18n/vocabulary";
import { useDraft } from "../wire/drafts";
import { ask } from "../wire/host";
import type { Call, Locator } from "../wire/schema";

const t = messages({
  running: ["In progress", "进行中"],
  background: ["In the background", "后台运行中"],
  asking: ["Not started", "尚未开始"],
  failed: ["Failed", "失败"],
  denied: ["Denied", "已拒绝"],
  unknown: ["Outcome unknown", "结果未知"],
  unmeasured: ["not measured", "未测量"],
  arguments: ["Arguments", "参数"],
  result: ["Result", "结果"],
  original: ["Full original", "完整原文"],
  shared: ["Shared with another call", "与其他调用共享"],
  cached: ["From the cache", "来自缓存"],
  delivered: ["Delivered", "已送达"],
  queued: ["Queued", "已排队"],
  knocked: ["Started a run", "已发起运行"],
  exit: (code: number) => [`exit ${code}`, `退出码 ${code}`],
  cut: (n: number) => [`${n} more ${n === 1 ? "line" : "lines"}`, `还有 ${n} 行`],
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
  return (
    <div className="call" data-outcome={call.outcome}>
      <button aria-expanded={open} onClick={() => setChosen(!open)}>
        <CallIcon call={call} />
        <strong>{call.tool}</strong>
        <span className="mono clip grow muted">{call.subject}</span>
        {call.outcome === "failed" && <Failed code={call.code} plain={folded} />}
        {call.landing && <Badge>{t[call.landing]}</Badge>}
        {call.exit_code != null && (
          <Badge tone={call.exit_code ? "bad" : "plain"}>{t.exit(call.exit_code)}</Badge>
        )}
        {asking ? (
          <Badge tone="warn">{t.asking}</Badge>
        ) : waiting ? (
          <Badge tone="accent">
            {!inBackground && <Spinner />}
            {inBackground ? t.background : t.running}
          </Badge>
        ) : (
          <span className="muted small took">
            {call.timing === "measured" ? call.took_us != null && duration(call.took_us) : t.unmeasured}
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
          <Body
            call={call}
            output={
              waiting
                ? draft?.said.slice(-LIVE_TAIL).split("\n").slice(-LIVE_LINES).join("\n")
                : call.output?.head
            }
          />
          {waiting && draft?.progress && (
            <>
              <span className="muted small">{draft.progress.what}</span>
              {draft.progress.total != null && (
                <Meter label={draft.progress.what} used={draft.progress.done} of={draft.progress.total} />
              )}
            </>
          )}
          <footer className="row wrap small">
            {call.output_at && (
              <InspectLink kind="result" id={call.output_at}>
                {call.output?.cut ? t.cut(call.output.cut) : t.result}
              </InspectLink>
            )}
            {call.output?.pinned && (
              <InspectLink kind="original" id={call.output.pinned}>
                {t.original}
              </InspectLink>
            )}
            <InspectLink kind="content" id={call.arguments_at}>
              {t.arguments}
            </InspectLink>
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
  return <Badge tone="bad">{(!plain && code) || (code === "E_DENIED" ? t.denied : t.failed)}</Badge>;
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

async function changesAt(locator: Locator): Promise<ChangedLine[] | null> {
  let json = "";
  for (let offset: number | null | undefined = 0; offset != null;) {
    const part: { text: string; next?: number | null } = await ask({ content: { locator, offset } });
    json += part.text;
    offset = part.next;
  }
  return changesIn(json) ?? null;
}

function StoredDiff({ call }: { call: Call }): ReactNode {
  const { data, error } = useQuery({
    queryKey: ["changes", call.arguments_at],
    queryFn: () => changesAt(call.arguments_at),
    staleTime: Infinity,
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
