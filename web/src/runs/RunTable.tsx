import { CornerDownRight } from "lucide-react";
import { useEffect, useState, type ReactNode } from "react";
import { Link } from "wouter";
import { Badge, Spinner, When } from "../design/feedback";
import { indented, Table } from "../design/layout";
import { caveats, count, elapsed, roughly, spent, titled } from "../i18n/format";
import { messages } from "../i18n/messages";
import { completions, words } from "../i18n/vocabulary";
import type { RunId, RunSummary } from "../wire/schema";
import { nested } from "./nested";
import { RunLink } from "./RunLink";

const t = messages({
  running: ["Running", "运行中"],
  approval: ["Needs approval", "等待批准"],
  message: ["Waits for a message", "等待消息"],
  delegates: ["Waits for delegates", "等待受托者"],
  control: ["On hold", "已挂起"],
  retry: ["Waits to retry", "等待重试"],
  restore: ["Held since a restore", "恢复后待确认"],
  background: ["In the background", "后台运行中"],
  capacity: ["Queued", "排队中"],
  reply: (on: string) => [`Waits for ${on}`, `等待 ${on}`],
  for: ["for", "发起方"],
  task: ["Task", "任务"],
});

const tones = { done: "good", failed: "bad", stopped: "plain", limit: "warn" } as const;

export function RunState({ run: { completion, held, waiting } }: { run: RunSummary }): ReactNode {
  if (completion) return <Badge tone={tones[completion]}>{completions[completion]}</Badge>;
  if (waiting && held !== "approval") return <Badge tone="warn">{t.reply(waiting.on)}</Badge>;
  if (!held)
    return (
      <Badge tone="accent">
        <Spinner />
        {t.running}
      </Badge>
    );
  if (typeof held === "object" && "background" in held) return <Badge tone="accent">{t.background}</Badge>;
  const reason =
    typeof held === "string" ? held : "control" in held ? "control" : "restore" in held ? "restore" : "retry";
  return <Badge tone="warn">{t[reason]}</Badge>;
}

export function RunAge({ run: { started, ended } }: { run: RunSummary }): ReactNode {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    if (ended != null) return;
    const timer = setInterval(() => setNow(Date.now()), 1000);
    return () => clearInterval(timer);
  }, [ended]);
  return elapsed((ended ?? now) - started);
}

/** A run stands under its parent, unless the list is `ranked`. */
export function RunTable({
  runs,
  ranked,
  current,
}: {
  runs: RunSummary[];
  ranked?: boolean;
  current?: RunId;
}): ReactNode {
  return (
    <Table
      rows={ranked ? runs.map((run) => ({ ...run, depth: 0 })) : nested(runs)}
      id={(run) => run.run}
      columns={[
        {
          title: t.task,
          kind: "main",
          cell: (run) => (
            <div className="branch" style={indented(Math.max(run.depth - 1, 0))}>
              {run.depth > 0 && <CornerDownRight />}
              <div>
                <Link href={`/runs/${run.run}`} aria-current={run.run === current || undefined}>
                  {titled(run.task) || run.run}
                </Link>
                <div className="muted small">
                  {run.name} · <When t={run.started} />
                  {run.parent && run.depth === 0 && (
                    <>
                      {" "}
                      · {t.for} <RunLink run={run.parent} by="name" />
                    </>
                  )}
                </div>
              </div>
            </div>
          ),
        },
        { title: words.status, cell: (run) => <RunState run={run} /> },
        { title: words.duration, kind: "end extra", cell: (run) => <RunAge run={run} /> },
        { title: words.turns, kind: "end extra", cell: (run) => count(run.turns) },
        { title: words.tokens, kind: "end extra", cell: (run) => roughly((run.total ?? run.cost).tokens) },
        {
          title: words.cost,
          kind: "end",
          cell: ({ cost, total }) => <span title={caveats(total ?? cost)}>{spent(total ?? cost)}</span>,
        },
      ]}
    />
  );
}
