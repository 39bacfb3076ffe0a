import { Hand } from "lucide-react";
import { useMemo, type ReactNode } from "react";
import { Link } from "wouter";
import { changesIn, parseObject } from "../content/changes";
import { Diff } from "../content/Diff";
import { spelledOut } from "../content/inert";
import { Badge, When } from "../design/feedback";
import { CommandButton } from "../design/forms";
import { messages } from "../i18n/messages";
import { rights, words } from "../i18n/vocabulary";
import { RunLink } from "../runs/RunLink";
import type { Approval, Command, Decision } from "../wire/schema";
import "./limits.css";

const t = messages({
  once: ["Allow once", "允许一次"],
  always: ["Always allow", "始终允许"],
  deny: ["Deny", "拒绝"],
  marked: [
    "This run has read outside text, which may be what asks for this.",
    "此运行读取过外部文本，这个请求可能来自那段文本。",
  ],
  asker: ["Asked by", "请求方："],
  anything: ["any", "任意"],
  title: [(tool: string) => `Allow ${tool}?`, (tool: string) => `允许 ${tool} 吗？`],
});

const DRAWN_AS_DIFF = ["content", "old", "new"];

/** Shows every argument in full, since this is what the owner agrees to. */
export function ApprovalCard({
  approval,
  inRun,
  trial,
  onDecided,
}: {
  approval: Approval;
  inRun?: boolean;
  /** The trial that it waits in. */
  trial?: string;
  onDecided?(): void;
}): ReactNode {
  const { operation, tool, render, questions, arguments: json } = approval;
  const changes = useMemo(() => (render === "diff" ? changesIn(json) : undefined), [render, json]);
  const members = Object.entries(parseObject(json) ?? { arguments: json }).filter(
    ([name]) => !changes || !DRAWN_AS_DIFF.includes(name),
  );
  const decide = (decision: Decision): { command: Command; onDone?(): void } => {
    const command = { decide: { operation, decision } };
    return { command: trial ? { in_trial: { trial, command } } : command, onDone: onDecided };
  };
  return (
    <section className="card padded stack approval" aria-label={t.title(tool)}>
      <div className="row wrap">
        <Hand />
        <strong className="grow">{t.title(tool)}</strong>
        <span className="muted small">
          <When t={approval.t} />
        </span>
        {!inRun && (
          <Link className="small" href={`/runs/${approval.run}`}>
            {words.openRun}
          </Link>
        )}
      </div>
      <div className="stack tight">
        {!inRun && approval.ancestors.length > 0 && (
          <p className="muted small clip">
            {t.asker} <RunLink run={approval.run} by="name" /> · <RunLink run={approval.run} by="task" />
          </p>
        )}
        {questions.map(({ need }, index) => (
          <p key={index}>
            <Badge tone="warn">{rights[need.right]}</Badge>{" "}
            <code>{need.object === "*" ? t.anything : spelledOut(need.object)}</code>
          </p>
        ))}
        {questions.some(({ marked }) => marked) && <p className="muted small">{t.marked}</p>}
      </div>
      <dl>
        {members.map(([name, value]) => (
          <div key={name}>
            <dt className="muted small">{spelledOut(name)}</dt>
            <dd>
              <pre className={render === "terminal" && name === "command" ? "terminal" : "text"}>
                {spelledOut(typeof value === "string" ? value : JSON.stringify(value, null, 2))}
              </pre>
            </dd>
          </div>
        ))}
      </dl>
      {changes && <Diff lines={changes} atFirst={2000} />}
      <div className="row wrap">
        <CommandButton className="primary" {...decide("allow_once")}>
          {t.once}
        </CommandButton>
        <CommandButton {...decide("allow_always")}>{t.always}</CommandButton>
        <CommandButton className="danger" {...decide("deny")}>
          {t.deny}
        </CommandButton>
      </div>
    </section>
  );
}
