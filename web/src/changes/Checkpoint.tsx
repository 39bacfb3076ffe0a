import { FileDiff } from "lucide-react";
import { useState, type ReactNode } from "react";
import { spelledOut } from "../content/inert";
import { LinkButton } from "../design/buttons";
import { FileLink } from "../files/FileLink";
import { useAddress } from "../shell/address";
import { Loaded } from "../design/feedback";
import { messages } from "../i18n/messages";
import { RunLink } from "../runs/RunLink";
import { ask } from "../wire/host";
import { useDerived, useSnapshot } from "../wire/readings";
import type { FileChange, GitOid } from "../wire/schema";
import { Files } from "./Files";
import { ReverseButton } from "./Reverse";

const t = messages({
  changes: ["See the change", "查看更改"],
  others: (n: number) => [` and ${n} more`, ` 等另外 ${n} 个`],
  found: ["This is the folder as that run found it.", "这是该运行开始修改之前的文件夹状态。"],
});

/** What one checkpoint changed. */
export function CheckpointView({ oid }: { oid: GitOid }): ReactNode {
  return (
    <Loaded reading={useSnapshot({ commit: { oid } })}>
      {({ run, previous }) => (
        <>
          <div className="row wrap">
            <span className="clip grow">
              <RunLink run={run} by="task" />
            </span>
            {previous && <ReverseButton what={{ change: oid }} />}
            <ReverseButton what={{ restore: previous?.oid ?? oid }} />
          </div>
          {previous ? <Files base={previous.oid} head={oid} /> : <p className="muted">{t.found}</p>}
        </>
      )}
    </Loaded>
  );
}

const NAMED = 4;

/** One change in a line: its files, and the way to undo it. A long list reads only those that come into view. */
export function ChangeRow({ oid, children }: { oid: GitOid; children?: ReactNode }): ReactNode {
  const [seen, setSeen] = useState(false);
  const href = useAddress().with({ checkpoint: oid });
  const watch = (row: HTMLElement | null): (() => void) => {
    const observer = new IntersectionObserver((all) => all.some((it) => it.isIntersecting) && setSeen(true));
    observer.observe(row!);
    return () => observer.disconnect();
  };
  return (
    <div className="row wrap small change" ref={seen ? undefined : watch}>
      <FileDiff className="muted" />
      <span className="grow clip">{seen && <Names oid={oid} />}</span>
      {children}
      <LinkButton to={href} label={t.changes} look="quiet" />
      <ReverseButton what={{ change: oid }} />
    </div>
  );
}

async function changedBy(oid: GitOid): Promise<FileChange[]> {
  const base = (await ask({ commit: { oid } })).previous?.oid;
  return base ? (await ask({ changes: { base, head: oid } })).files : [];
}

function Names({ oid }: { oid: GitOid }): ReactNode {
  const files = useDerived(["fixed", "changed", oid], () => changedBy(oid)).data ?? [];
  return (
    <>
      {files.slice(0, NAMED).map(({ path, how }, index) => (
        <span key={path}>
          {index > 0 && ", "}
          {how === "deleted" ? (
            <s>{spelledOut(path)}</s>
          ) : (
            <FileLink path={path}>{spelledOut(path)}</FileLink>
          )}
        </span>
      ))}
      {files.length > NAMED && t.others(files.length - NAMED)}
    </>
  );
}
