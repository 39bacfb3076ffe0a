import { FileText, FolderOpen } from "lucide-react";
import { useState, type ReactNode } from "react";
import { Link, useParams } from "wouter";
import { Empty, Loaded, More } from "../design/feedback";
import { Card, Page } from "../design/layout";
import { messages } from "../i18n/messages";
import { titles } from "../i18n/titles";
import { words } from "../i18n/vocabulary";
import { Errand } from "../setup/Errand";
import { useAddress } from "../shell/address";
import { usePages, useReading } from "../wire/readings";
import type { Material, RunId } from "../wire/schema";
import { Actions, Facts, Row } from "./Materials";

const t = messages({
  files: ["Files", "文件"],
  noFiles: ["No file has been read here", "这里还没有读取到文件"],
  fragments: ["Fragments", "分段"],
  fragment: [(n: number) => `Fragment ${n}`, (n: number) => `第 ${n} 段`],
  start: ["From the start", "从头开始"],
  noText: ["There is no text here", "这里没有文本"],
});

const FILES_AT_ONCE = 200;

export function OneMaterial(): ReactNode {
  const { id } = useParams<{ id: string }>();
  const [run, setRun] = useState<RunId>();
  const reading = useReading({ fragments: { material: id } });
  const known = reading.data?.material;
  return (
    <Page
      title={known?.source.split("/").findLast(Boolean) ?? titles.materials}
      about={
        known && (
          <div className="stack tight">
            <code>{known.source}</code>
            <div>
              <Facts material={known} />
            </div>
          </div>
        )
      }
      actions={known && <Actions material={known} onRead={setRun} />}
    >
      {run && <Errand key={run} run={run} neutral />}
      <Loaded reading={reading}>
        {({ material }) =>
          material.kind === "folder" ? <Files folder={material} /> : <Fragments material={material} />
        }
      </Loaded>
    </Page>
  );
}

function Files({ folder }: { folder: Material }): ReactNode {
  const [shown, setShown] = useState(FILES_AT_ONCE);
  return (
    <Card title={t.files}>
      <Loaded reading={useReading({ materials: { folder: folder.id } })}>
        {({ materials }) => (
          <>
            {materials.length === 0 && <Empty icon={FolderOpen} title={t.noFiles} />}
            <div className="items">
              {materials.slice(0, shown).map((file) => (
                <Row key={file.id} material={file} name={file.source.replace(`${folder.source}/`, "")} />
              ))}
            </div>
            <More
              pages={{
                hasNextPage: materials.length > shown,
                isFetchingNextPage: false,
                fetchNextPage: () => setShown(shown + FILES_AT_ONCE),
              }}
            />
          </>
        )}
      </Loaded>
    </Card>
  );
}

function Fragments({ material }: { material: Material }): ReactNode {
  const address = useAddress();
  const revision = Number(address.get("revision")) || material.revision;
  const start = Number(address.get("from")) || 1;
  const pages = usePages(
    (from) => ({ fragments: { material: material.id, revision, from: from ?? start } }),
    (page) => page.next,
  );
  const fragments = pages.data?.flatMap((page) => page.fragments) ?? [];
  return (
    <Card
      title={t.fragments}
      actions={
        <>
          {start > 1 && (
            <Link className="small" href={address.with({ from: null })}>
              {t.start}
            </Link>
          )}
          {material.revision > 1 && (
            <select
              aria-label={words.version}
              value={revision}
              onChange={({ target }) => address.replace({ revision: target.value, from: null })}
            >
              {Array.from({ length: material.revision }, (_, back) => material.revision - back).map((n) => (
                <option key={n} value={n}>
                  {words.revision(n)}
                </option>
              ))}
            </select>
          )}
        </>
      }
    >
      <Loaded reading={pages}>
        {() =>
          fragments.length > 0 ? (
            <div className="items">
              {fragments.map((text, index) => (
                <div key={start + index} className="stack tight">
                  <span className="muted small">{t.fragment(start + index)}</span>
                  <p className="prose">{text}</p>
                </div>
              ))}
            </div>
          ) : (
            <Empty icon={FileText} title={t.noText} />
          )
        }
      </Loaded>
      <More pages={pages} />
    </Card>
  );
}
