import { FileText, FolderOpen } from "lucide-react";
import type { ReactNode } from "react";
import { Link, useParams } from "wouter";
import { Empty } from "../design/feedback";
import { Filter } from "../design/fields";
import { Page } from "../design/layout";
import { Capped, List } from "../design/lists";
import { messages } from "../i18n/messages";
import { titles } from "../i18n/titles";
import { words } from "../i18n/vocabulary";
import { useErrand } from "../setup/Errand";
import { useAddress } from "../shell/address";
import { usePages, useReading } from "../wire/readings";
import type { Material } from "../wire/schema";
import { Actions, Facts, Row } from "./Materials";

const t = messages({
  files: ["Files", "文件"],
  noFiles: ["No file has been read here", "这里还没有读取到文件"],
  fragments: ["Fragments", "分段"],
  fragment: (n: number) => [`Fragment ${n}`, `第 ${n} 段`],
  start: ["From the start", "从头开始"],
  noText: ["There is no text here", "这里没有文本"],
});

const FILES_AT_ONCE = 200;

export default function OneMaterial(): ReactNode {
  const { id } = useParams<{ id: string }>();
  const [errand, follow] = useErrand({ neutral: true });
  const reading = useReading({ fragments: { material: id } });
  const known = reading.data?.material;
  return (
    <Page
      title={known?.source.split("/").findLast(Boolean) ?? titles.materials}
      about={
        known && (
          <div className="stack tight">
            <code>{known.source}</code>
            <Facts material={known} />
          </div>
        )
      }
      actions={known && <Actions material={known} onRead={follow} />}
      reading={reading}
    >
      {errand}
      {known && (known.kind === "folder" ? <Files folder={known} /> : <Fragments material={known} />)}
    </Page>
  );
}

function Files({ folder }: { folder: Material }): ReactNode {
  const row = (file: Material): ReactNode => (
    <Row key={file.id} material={file} name={file.source.replace(`${folder.source}/`, "")} />
  );

  const reading = useReading({ materials: { folder: folder.id } });
  return (
    <List title={t.files} reading={reading} empty={<Empty icon={FolderOpen} title={t.noFiles} />}>
      {({ materials }) =>
        materials.length > 0 && (
          <Capped rows={materials} step={FILES_AT_ONCE}>
            {(shown) => shown.map(row)}
          </Capped>
        )
      }
    </List>
  );
}

function Fragments({ material }: { material: Material }): ReactNode {
  const address = useAddress();
  const revision = Number(address.get("revision")) || material.revision;
  const start = Number(address.get("from")) || 1;
  const pages = usePages((from) => ({ fragments: { material: material.id, revision, from: from ?? start } }));
  const fragments = pages.data?.flatMap((page) => page.fragments) ?? [];
  const revisions = Array.from(
    { length: material.revision },
    (_, at) => [`${at + 1}`, words.revision(at + 1)] as const,
  );
  return (
    <List
      title={t.fragments}
      reading={pages}
      empty={<Empty icon={FileText} title={t.noText} />}
      actions={
        <>
          {start > 1 && (
            <Link className="small" href={address.with({ from: null })}>
              {t.start}
            </Link>
          )}
          {revisions.length > 1 && (
            <Filter name="revision" label={words.version} choices={revisions.toReversed()} clears="from" />
          )}
        </>
      }
    >
      {fragments.map((text, index) => (
        <div key={start + index} className="stack tight">
          <span className="muted small">{t.fragment(start + index)}</span>
          <p className="prose">{text}</p>
        </div>
      ))}
    </List>
  );
}
