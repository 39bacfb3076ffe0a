import { useMutation } from "@tanstack/react-query";
import { Download } from "lucide-react";
import Papa from "papaparse";
import { useState, type ReactNode } from "react";
import { Redirect } from "wouter";
import { CodeBlock } from "../content/CodeBlock";
import { Markdown } from "../content/Markdown";
import { DialogButton } from "../design/Dialog";
import { Loaded, Problem, When } from "../design/feedback";
import { Check } from "../design/fields";
import { size } from "../i18n/format";
import { messages } from "../i18n/messages";
import { words } from "../i18n/vocabulary";
import { useAddress } from "../shell/address";
import { readAgain, useSnapshot } from "../wire/readings";
import { fileUrl, folderHref, kindOf, nameOf, remove, type Whose } from "./place";

const t = messages({
  none: ["This kind of file has no preview. Download it to open it.", "这种文件无法预览，请下载后打开。"],
  start: ["Only its start is shown here.", "这里只显示开头部分。"],
  delete: ["Delete", "删除"],
  deleting: [
    "The file is deleted from the workspace. This cannot be undone.",
    "该文件将从工作区中删除，此操作无法撤销。",
  ],
  source: ["Show its source", "显示源文本"],
});

const ROWS = 500;
const COLUMNS = 100;

export function Preview({ whose, path }: { whose: Whose; path: string }): ReactNode {
  const [source, setSource] = useState(false);
  const kind = kindOf(path);
  // A phone's browser shows no PDF in a page, so it gets the text.
  const native =
    kind === "image" ||
    kind === "audio" ||
    kind === "video" ||
    (kind === "pdf" && navigator.pdfViewerEnabled);
  const [src, name] = [fileUrl(whose, path, true), nameOf(path)];

  function content(text: string | null | undefined): ReactNode {
    if (kind === "image") return <img className="preview" src={src} alt={name} />;
    if (kind === "audio") return <audio controls src={src} aria-label={name} />;
    if (kind === "video") return <video className="preview" controls src={src} aria-label={name} />;
    if (native) return <iframe className="preview" src={src} title={name} />;
    if (text == null) return <p className="muted">{t.none}</p>;
    if (source || !kind || kind === "pdf") return <CodeBlock code={text} language={name.split(".").at(-1)} />;
    if (kind === "page") return <iframe className="preview" sandbox="" src={src} title={name} />;
    return kind === "table" ? <Rows text={text} /> : <Markdown text={text} />;
  }

  return (
    <Loaded reading={useSnapshot({ file: { ...whose, path, text: !native } })}>
      {({ entry, text, more }) =>
        entry.bytes == null ? (
          <Redirect to={folderHref(whose, entry.name)} replace />
        ) : (
          <>
            <div className="row wrap">
              <span className="muted small lead">
                {entry.name} · {size(entry.bytes)} · <When t={entry.modified} />
              </span>
              {text != null && kind && kind !== "pdf" && (
                <Check label={t.source} checked={source} onChange={() => setSource(!source)} />
              )}
              <DialogButton className="quiet" label={t.delete} title={`${t.delete} ${name}`}>
                {() => <Deleting whose={whose} path={path} />}
              </DialogButton>
              <a className="button primary" href={fileUrl(whose, path)} download>
                <Download />
                {words.download}
              </a>
            </div>
            {content(text)}
            {more && <p className="muted small">{t.start}</p>}
          </>
        )
      }
    </Loaded>
  );
}

function Deleting({ whose, path }: { whose: Whose; path: string }): ReactNode {
  const address = useAddress();
  const deleting = useMutation({
    mutationFn: () => remove(whose, path).then(readAgain),
    onSuccess: () => address.replace({ preview: null, of: null }),
  });
  return (
    <>
      <p>{t.deleting}</p>
      <Problem error={deleting.error} />
      <div>
        <button className="danger" disabled={deleting.isPending} onClick={() => deleting.mutate()}>
          {t.delete}
        </button>
      </div>
    </>
  );
}

function Rows({ text }: { text: string }): ReactNode {
  const { data } = Papa.parse<string[]>(text, { skipEmptyLines: true });
  const [head = [], ...rows] = data.slice(0, ROWS).map((row) => row.slice(0, COLUMNS));
  return (
    <>
      <div className="table card" tabIndex={0}>
        <table>
          <thead>
            <tr>
              {head.map((cell, index) => (
                <th key={index}>{cell}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.map((row, line) => (
              <tr key={line}>
                {row.map((cell, index) => (
                  <td key={index}>{cell}</td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {(data.length > ROWS || data.some((row) => row.length > COLUMNS)) && (
        <p className="muted small">{t.start}</p>
      )}
    </>
  );
}
