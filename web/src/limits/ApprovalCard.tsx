import { Hand } from "lucide-react";
import { useMemo, type ReactNode } from "react";
import { changesIn, parseObject, type ChangedLine } from "../content/changes";
import { Diff, TextDiff } from "../content/Diff";
import { spelledOut } from "../content/inert";
import { CommandButton } from "../design/commands";
import { Badge, Callout, When } from "../design/feedback";
import { smallPrint } from "../design/lists";
import { size } from "../i18n/format";
import { messages } from "../i18n/messages";
import { rights, words } from "../i18n/vocabulary";
import { Asking } from "../needs/Asking";
import { RunLink } from "../runs/RunLink";
import { ask } from "../wire/host";
import { useDerived, useReading } from "../wire/readings";
import type { Approval, Decision, RunId } from "../wire/schema";
import { AlwaysCovers } from "./AlwaysCovers";

const t = messages({
  allow_once: ["Allow once", "允许一次"],
  allow_for_run: ["Allow for this run", "本次运行中允许"],
  allow_always: ["Always allow", "始终允许"],
  deny: ["Deny", "拒绝"],
  marked: [
    "This run has read outside text, which may be what asks for this.",
    "此运行读取过外部文本，这个请求可能来自那段文本。",
  ],
  ownAddress: [
    "Nobody gave it this address, which could carry away what it knows:",
    "没有人给过它这个地址，地址中可能夹带它所知道的内容：",
  ],
  ownWords: [
    "It would send words of its own to a site that you have not named.",
    "它会把自己写的内容发往一个你没有提到过的网站。",
  ],
  byGrant: ["Your permissions say to ask you first.", "你的权限设置要求先询问。"],
  check: [
    "If you allow it, this check runs at each firing without asking, until it is changed.",
    "允许之后，这项检查每次触发都不再询问，直到它被修改。",
  ],
  replaces: (bytes: string) => [
    `This replaces a file of ${bytes}. The lines marked − are lost.`,
    `这会替换一个 ${bytes} 的文件，标有 − 的行将会丢失。`,
  ],
  unseen: ["So is the rest of it, which cannot be shown here.", "其余无法在此显示的内容也会丢失。"],
  asker: ["Asked by", "请求方："],
  title: (tool: string) => [`Allow ${tool}?`, `允许 ${tool} 吗？`],
});

const DRAWN_AS_DIFF = ["content", "append", "old", "new", "edits", "all"];

interface Asked {
  approval: Approval;
  inRun?: boolean;
  /** The trial that it waits in. */
  trial?: string;
  onDecided?(): void;
}

/** The open approvals that fit. */
export function Approvals({
  where,
  inRun,
}: {
  where(approval: Approval): boolean;
  inRun?: boolean;
}): ReactNode {
  const open = useReading("approvals").data?.approvals.filter(where);
  return open?.map((it) => <ApprovalCard key={it.operation} approval={it} inRun={inRun} />);
}

/** Shows every argument in full, since this is what the owner agrees to. */
export function ApprovalCard({ approval, inRun, trial, onDecided }: Asked): ReactNode {
  const { operation, tool, render, questions, arguments: json, own_address: address, check } = approval;
  const doubted = questions.filter(({ marked }) => marked).map(({ need }) => need.right);
  const changes = useMemo(() => (render === "diff" ? changesIn(json) : undefined), [render, json]);
  const args = parseObject(json) ?? { arguments: json };
  const members = Object.entries(args).filter(
    ([name, value]) => (!changes || !DRAWN_AS_DIFF.includes(name)) && !(name === "url" && value === address),
  );
  const button = (decision: Decision, look?: string): ReactNode => {
    const own = { decide: { operation, decision } };
    const command = trial ? { in_trial: { trial, command: own } } : own;
    return <CommandButton className={look} label={t[decision]} command={command} onDone={onDecided} />;
  };
  return (
    <Asking
      icon={Hand}
      title={t.title(tool)}
      notes={smallPrint(<When t={approval.t} />, !inRun && <RunLink run={approval.run} by="chat" />)}
    >
      <div className="stack tight">
        {!inRun && approval.ancestors.length > 0 && (
          <p className="muted small clip">
            {t.asker} <RunLink run={approval.run} by="name" /> · <RunLink run={approval.run} by="task" />
          </p>
        )}
        {questions.map(({ need }, index) => (
          <p key={index}>
            <Badge tone="warn">{rights[need.right]}</Badge>{" "}
            {need.object !== "*" ? (
              <code>{spelledOut(need.object)}</code>
            ) : (
              need.right === "network" && words.anyHost
            )}
          </p>
        ))}
        <p className="muted small">{doubted.length ? t.marked : t.byGrant}</p>
        {address ? (
          <>
            <p className="small">{t.ownAddress}</p>
            <pre className="text">{spelledOut(address)}</pre>
          </>
        ) : (
          (doubted.includes("fetch") || doubted.includes("send")) && <p className="small">{t.ownWords}</p>
        )}
        {check && <p className="small">{t.check}</p>}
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
      {changes && <Written run={approval.run} args={trial ? {} : args} lines={changes} />}
      <div className="row wrap">
        {button("allow_once", "primary")}
        {button("allow_for_run")}
        {button("allow_always")}
        {button("deny", "danger")}
      </div>
      <AlwaysCovers {...approval} />
    </Asking>
  );
}

type Writing = { run: RunId; args: Record<string, unknown>; lines: ChangedLine[] };

/** The lines that a call would write or, for a whole file that is there, how it would differ. */
function Written({ run, args: { path, content, append }, lines }: Writing): ReactNode {
  const whole = typeof content === "string" && typeof path === "string" && !append;
  const old = useDerived(
    ["live", "replaced", run, whole && path],
    async () => whole && ask({ file: { run, path, text: true } }),
  ).data;
  if (!whole || !old || old.entry.bytes == null) return <Diff lines={lines} atFirst={2000} />;
  return (
    <>
      <Callout tone="warn">
        {t.replaces(size(old.entry.bytes))} {(old.more || old.text == null) && t.unseen}
      </Callout>
      <TextDiff before={old.text ?? ""} after={content} atFirst={2000} />
    </>
  );
}
