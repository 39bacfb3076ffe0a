import { ChevronRight } from "lucide-react";
import { useState, type ReactNode } from "react";
import { patchLines } from "../content/changes";
import { Diff } from "../content/Diff";
import { spelledOut } from "../content/inert";
import { Badge, Loaded } from "../design/feedback";
import { messages } from "../i18n/messages";
import { words } from "../i18n/vocabulary";
import { useSnapshot } from "../wire/readings";
import type { FileChange, GitOid } from "../wire/schema";
import "./changes.css";

const t = messages({
  added: ["Added", "新增"],
  modified: ["Changed", "修改"],
  deleted: ["Deleted", "删除"],
  same: ["No file differs.", "没有文件不同。"],
  binary: ["not text", "非文本"],
  noLines: ["There are no lines to show.", "没有可显示的行。"],
});

const tones = { added: "good", modified: "plain", deleted: "bad" } as const;
const OPEN_AT_FIRST = 5;
const FILES_AT_ONCE = 200;

interface Between {
  base: GitOid;
  head: GitOid;
}

/** The files that differ between two checkpoints. A diff is read when its file is opened. */
export function Files(between: Between): ReactNode {
  const [shown, setShown] = useState(FILES_AT_ONCE);
  return (
    <Loaded reading={useSnapshot({ changes: between })}>
      {({ files }) => (
        <div className="stack tight">
          {files.length === 0 && <p className="muted">{t.same}</p>}
          {files.slice(0, shown).map((file) => (
            <File key={file.path} file={file} between={between} atFirst={files.length <= OPEN_AT_FIRST} />
          ))}
          {files.length > shown && (
            <div className="more">
              <button onClick={() => setShown(shown + FILES_AT_ONCE)}>{words.more}</button>
            </div>
          )}
        </div>
      )}
    </Loaded>
  );
}

function File({
  file,
  between,
  atFirst,
}: {
  file: FileChange;
  between: Between;
  atFirst: boolean;
}): ReactNode {
  const [open, setOpen] = useState(atFirst);
  return (
    <div className="call file">
      <button aria-expanded={open} onClick={() => setOpen(!open)}>
        <Badge tone={tones[file.how]}>{t[file.how]}</Badge>
        <span className="mono clip grow" title={file.path}>
          {spelledOut(file.path)}
        </span>
        {file.added == null ? (
          <span className="muted small">{t.binary}</span>
        ) : (
          <span className="mono">
            <ins>+{file.added}</ins> <del>−{file.removed}</del>
          </span>
        )}
        <ChevronRight className="chevron" />
      </button>
      {open && (
        <div>
          <Patch {...between} path={file.path} />
        </div>
      )}
    </div>
  );
}

function Patch(patch: Between & { path: string }): ReactNode {
  return (
    <Loaded reading={useSnapshot({ patch })}>
      {({ patch }) => {
        const lines = patchLines(patch);
        return lines.length ? (
          <Diff lines={lines} atFirst={300} />
        ) : (
          <p className="muted small">{t.noLines}</p>
        );
      }}
    </Loaded>
  );
}
