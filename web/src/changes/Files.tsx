import { ChevronRight } from "lucide-react";
import { useState, type ReactNode } from "react";
import { UnifiedDiff } from "../content/Diff";
import { spelledOut } from "../content/inert";
import { Badge, Loaded } from "../design/feedback";
import { badges, Capped } from "../design/lists";
import { messages } from "../i18n/messages";
import { useSnapshot } from "../wire/readings";
import type { FileChange, GitOid } from "../wire/schema";
import "./changes.css";

const t = messages({
  same: ["No file differs.", "没有文件不同。"],
  binary: ["not text", "非文本"],
  unsaved: ["Cannot be undone", "无法撤销"],
  tooLarge: [
    "It was too large for a checkpoint, so this change cannot be shown or undone.",
    "文件过大，未存入检查点，因此这项更改无法显示，也无法撤销。",
  ],
});

const hows = badges({
  added: ["Added", "新增", "good"],
  modified: ["Changed", "修改"],
  deleted: ["Deleted", "删除", "bad"],
});
const OPEN_AT_FIRST = 5;
const FILES_AT_ONCE = 200;

export interface Between {
  base: GitOid;
  head: GitOid;
}

/** The files that differ between two checkpoints. A diff is read when its file is opened. */
export function Files(between: Between): ReactNode {
  return (
    <Loaded reading={useSnapshot({ changes: between })}>
      {({ files }) =>
        files.length === 0 ? (
          <p className="muted">{t.same}</p>
        ) : (
          <FileList files={files}>
            {(file) => <File key={file.path} {...between} file={file} open={files.length <= OPEN_AT_FIRST} />}
          </FileList>
        )
      }
    </Loaded>
  );
}

export function FileList(props: { files: FileChange[]; children(file: FileChange): ReactNode }): ReactNode {
  return (
    <div className="stack tight">
      <Capped rows={props.files} step={FILES_AT_ONCE}>
        {(shown) => shown.map(props.children)}
      </Capped>
    </div>
  );
}

/** How a file changes, its path, and by how much. */
export function FileName({ file, children }: { file: FileChange; children?: ReactNode }): ReactNode {
  return (
    <>
      {hows[file.how]}
      <span className="mono clip grow" title={file.path}>
        {spelledOut(file.path)}
      </span>
      {children}
      {file.unsaved ? (
        <Badge tone="warn">{t.unsaved}</Badge>
      ) : file.added == null ? (
        <span className="muted small">{t.binary}</span>
      ) : (
        <span className="mono nowrap">
          <ins>+{file.added}</ins> <del>−{file.removed}</del>
        </span>
      )}
    </>
  );
}

function File({ file, open: first, ...between }: Between & { file: FileChange; open: boolean }): ReactNode {
  const [open, setOpen] = useState(first);
  const patch = file.unsaved ? (
    <p className="muted small">{t.tooLarge}</p>
  ) : (
    <Patch {...between} path={file.path} />
  );
  return (
    <div className="call file">
      <button aria-expanded={open} onClick={() => setOpen(!open)}>
        <FileName file={file} />
        <ChevronRight className="chevron" />
      </button>
      {open && <div>{patch}</div>}
    </div>
  );
}

function Patch(patch: Between & { path: string }): ReactNode {
  return <Loaded reading={useSnapshot({ patch })}>{(answer) => <UnifiedDiff patch={answer.patch} />}</Loaded>;
}
