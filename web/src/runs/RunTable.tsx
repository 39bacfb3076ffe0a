import { CornerDownRight } from "lucide-react";
import { useEffect, useState, type ReactNode } from "react";
import { Link } from "wouter";
import { Badge, When } from "../design/feedback";
import { indented, Table } from "../design/layout";
import { badges, smallPrint } from "../design/lists";
import { caveats, count, elapsed, roughly, spent, titled } from "../i18n/format";
import { messages } from "../i18n/messages";
import { completions, words } from "../i18n/vocabulary";
import type { RunId, RunSummary } from "../wire/schema";
import { nested } from "./nested";
import { RunLink } from "./RunLink";

const t = messages({
  reply: (on: string) => [`Waits for ${on}`, `等待 ${on}`],
  for: ["for", "发起方"],
});

const states = badges({
  running: ["Running", "运行中", "busy"],
  approval: ["Needs approval", "等待批准", "warn"],
  message: ["Waits for a message", "等待消息", "warn"],
  delegates: ["Waits for delegates", "等待受托者", "warn"],
  control: ["On hold", "已挂起", "warn"],
  retry: ["Waits to retry", "等待重试", "warn"],
  restore: ["Held since a restore", "恢复后待确认", "warn"],
  background: ["In the background", "后台运行中", "accent"],
  capacity: ["Queued", "排队中", "warn"],
});

export const endings = { done: "good", failed: "bad", stopped: "plain", limit: "warn" } as const;

export function RunState({ run: { completion, held, waiting } }: { run: RunSummary }): ReactNode {
  if (completion) return <Badge tone={endings[completion]}>{completions[completion]}</Badge>;
  if (waiting && held !== "approval") return <Badge tone="warn">{t.reply(waiting.on)}</Badge>;
  if (!held || typeof held === "string") return states[held ?? "running"];
  return states[(["background", "control", "restore"] as const).find((why) => why in held) ?? "retry"];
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
          title: words.task,
          kind: "main",
          cell: (run) => (
            <div className="branch" style={indented(Math.max(run.depth - 1, 0))}>
              {run.depth > 0 && <CornerDownRight />}
              <div>
                <Link href={`/runs/${run.run}`} aria-current={run.run === current || undefined}>
                  {titled(run.task) || run.run}
                </Link>
                {smallPrint(
                  run.name,
                  <When t={run.started} />,
                  run.parent && run.depth === 0 && (
                    <>
                      {t.for} <RunLink run={run.parent} by="name" />
                    </>
                  ),
                )}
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
