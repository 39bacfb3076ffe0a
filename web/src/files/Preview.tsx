import Papa from "papaparse";
import { useState, type ReactNode } from "react";
import { Redirect } from "wouter";
import { CodeBlock } from "../content/CodeBlock";
import { Markdown } from "../content/Markdown";
import { DownloadButton } from "../design/buttons";
import { ConfirmButton } from "../design/commands";
import { Loaded, When } from "../design/feedback";
import { Check } from "../design/fields";
import { Card, Table } from "../design/layout";
import { size } from "../i18n/format";
import { messages } from "../i18n/messages";
import { words } from "../i18n/vocabulary";
import { useAddress } from "../shell/address";
import { readAgain, useSnapshot } from "../wire/readings";
import { fileUrl, folderHref, kindOf, nameOf, remove, type Whose } from "./place";

const t = messages({
  none: ["This kind of file has no preview. Download it to open it.", "这种文件无法预览，请下载后打开。"],
  start: ["Only its start is shown here.", "这里只显示开头部分。"],
  deleting: [
    "The file is deleted from the workspace. This cannot be undone.",
    "该文件将从工作区中删除，此操作无法撤销。",
  ],
  source: ["Show its source", "显示源文本"],
});

const ROWS = 500;
const COLUMNS = 100;

export default function Preview({ whose, path }: { whose: Whose; path: string }): ReactNode {
  const [source, setSource] = useState(false);
  const address = useAddress();
  const kind = kindOf(path);
  // A phone's browser shows no PDF in a page, so it gets the text.
  const native =
    kind === "image" ||
    kind === "audio" ||
    kind === "video" ||
    (kind === "pdf" && navigator.pdfViewerEnabled);
  const reading = useSnapshot({ file: { ...whose, path, text: !native } });
  const [src, name] = [fileUrl(whose, path, true), nameOf(path)];

  function content(): ReactNode {
    if (kind === "image") return <img className="preview" src={src} alt={name} />;
    if (kind === "audio") return <audio controls src={src} aria-label={name} />;
    if (kind === "video") return <video className="preview" controls src={src} aria-label={name} />;
    if (native) return <iframe className="preview" src={src} title={name} />;
    if (text == null) return <p className="muted">{t.none}</p>;
    if (source || !kind || kind === "pdf") return <CodeBlock code={text} language={name.split(".").at(-1)} />;
    if (kind === "page") return <iframe className="preview" sandbox="" src={src} title={name} />;
    return kind === "table" ? <Rows text={text} /> : <Markdown text={text} />;
  }

  if (!reading.data) return <Loaded reading={reading} />;
  const { entry, text, more } = reading.data;
  if (entry.bytes == null) return <Redirect to={folderHref(whose, entry.name)} replace />;
  return (
    <>
      <div className="row wrap">
        <span className="muted small lead">
          {entry.name} · {size(entry.bytes)} · <When t={entry.modified} />
        </span>
        {text != null && kind && kind !== "pdf" && (
          <Check label={t.source} checked={source} onValue={setSource} />
        )}
        <ConfirmButton
          label={words.delete}
          title={`${words.delete} ${name}`}
          consequence={t.deleting}
          command={() => remove(whose, path).then(readAgain)}
          onDone={() => address.replace({ preview: null, of: null })}
        />
        <DownloadButton to={fileUrl(whose, path)} look="primary" />
      </div>
      {content()}
      {more && <p className="muted small">{t.start}</p>}
    </>
  );
}

function Rows({ text }: { text: string }): ReactNode {
  const { data } = Papa.parse<string[]>(text, { skipEmptyLines: true });
  const [head = [], ...rows] = data.slice(0, ROWS).map((row) => row.slice(0, COLUMNS));
  const width = Math.max(head.length, ...rows.map((row) => row.length));
  const columns = Array.from({ length: width }, (_, at) => ({
    title: head[at] ?? "",
    cell: (row: string[]) => row[at],
  }));
  return (
    <>
      <Card>
        <Table rows={rows} columns={columns} tabIndex={0} />
      </Card>
      {(data.length > ROWS || data.some((row) => row.length > COLUMNS)) && (
        <p className="muted small">{t.start}</p>
      )}
    </>
  );
}
