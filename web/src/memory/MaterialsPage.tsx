import { FileText, FolderOpen } from "lucide-react";
import { useState, type ReactNode } from "react";
import { Link, useParams } from "wouter";
import { AddButton } from "../design/Dialog";
import { Badge, Empty, Loaded, More, Problem, When } from "../design/feedback";
import { CommandButton } from "../design/forms";
import { Card, Page } from "../design/layout";
import { messages } from "../i18n/messages";
import { titles } from "../i18n/titles";
import { words } from "../i18n/vocabulary";
import { Errand } from "../setup/Errand";
import { useAddress } from "../shell/address";
import { variant } from "../wire/host";
import { useCommand, usePages, useReading } from "../wire/readings";
import type { Material, MaterialKind, Media, RunId } from "../wire/schema";
import { AgentName, AudienceName, useSeveralAgents } from "./audiences";
import { ForgetButton, Receipt } from "./Forget";
import { MaterialForm } from "./MaterialForm";
import "./memory.css";

const t = messages({
  about: [
    "Files, folders and pages that the agent can search, and read by fragment.",
    "智能体可以搜索并分段阅读的文件、文件夹和网页。",
  ],
  add: ["Add a material", "添加资料"],
  empty: ["No material yet", "还没有资料"],
  hint: ["Add a folder of notes, a manual or a web page.", "可以添加一个笔记文件夹、一份手册或一个网页。"],
  again: ["Read again", "重新读取"],
  first: ["Read", "读取"],
  unread: ["Not read yet", "尚未读取"],
  read: ["Read at", "读取于"],
  inStep: ["Kept in step", "保持同步"],
  follow: ["Keep in step", "开始同步"],
  unfollow: ["Stop keeping in step", "停止同步"],
  fileCount: [(n: number) => `${n} ${n === 1 ? "file" : "files"}`, (n: number) => `${n} 个文件`],
  fragmentCount: [(n: number) => `${n} ${n === 1 ? "fragment" : "fragments"}`, (n: number) => `${n} 段`],
  files: ["Files", "文件"],
  noFiles: ["No file has been read here", "这里还没有读取到文件"],
  fragments: ["Fragments", "分段"],
  fragment: [(n: number) => `Fragment ${n}`, (n: number) => `第 ${n} 段`],
  start: ["From the start", "从头开始"],
  noText: ["There is no text here", "这里没有文本"],
  forgetting: [
    "Its text is erased in every revision, with each copy in conversations and providers. The original stays where it is.",
    "它所有修订的文本都会被清除，对话和检索源中的副本也一样。原始文件保持不变。",
  ],
});

const kinds: Record<MaterialKind, string> = messages({
  file: ["File", "文件"],
  folder: ["Folder", "文件夹"],
  page: ["Web page", "网页"],
  upload: ["Upload", "上传的文件"],
});
const media: Record<Media, string> = messages({
  text: ["Plain text", "纯文本"],
  markdown: ["Markdown", "Markdown"],
  html: ["HTML", "HTML"],
  pdf: ["PDF", "PDF"],
  office: ["Office document", "办公文档"],
});

const FILES_AT_ONCE = 200;

export function MaterialsPage(): ReactNode {
  const { id } = useParams<{ id?: string }>();
  return id ? <OneMaterial key={id} id={id} /> : <Materials />;
}

function Materials(): ReactNode {
  const [run, setRun] = useState<RunId>();
  const reading = useCommand();
  const read = ({ id }: Material): void =>
    reading.mutate(
      { read_material: { material: id } },
      { onSuccess: (answer) => setRun(variant(answer, "started")?.run) },
    );
  return (
    <Page
      title={titles.materials}
      about={t.about}
      actions={
        <AddButton label={t.add}>
          {(close) => (
            <MaterialForm
              onDone={(material) => {
                close();
                read(material);
              }}
            />
          )}
        </AddButton>
      }
    >
      <Receipt />
      <Problem error={reading.error} />
      {run && <Errand key={run} run={run} neutral />}
      <Card>
        <Loaded reading={useReading({ materials: {} })}>
          {({ materials }) =>
            materials.length > 0 ? (
              <div className="items">
                {materials.map((material) => (
                  <Row key={material.id} material={material} name={material.source}>
                    <Actions material={material} onRead={setRun} />
                  </Row>
                ))}
              </div>
            ) : (
              <Empty icon={FolderOpen} title={t.empty} hint={t.hint} />
            )
          }
        </Loaded>
      </Card>
    </Page>
  );
}

function Row({
  material,
  name,
  children,
}: {
  material: Material;
  name: string;
  children?: ReactNode;
}): ReactNode {
  return (
    <article className="row wrap" aria-label={name}>
      <div className="lead stack tight">
        <Link href={`/materials/${material.id}`}>
          <strong>{name}</strong>
        </Link>
        <Facts material={material} />
      </div>
      {children}
    </article>
  );
}

function Facts({ material }: { material: Material }): ReactNode {
  const { kind, agent, audience, follow, revision, fragments, files, read, failure } = material;
  const several = useSeveralAgents();
  return (
    <>
      <div className="row wrap notes muted small">
        {follow && <Badge tone="accent">{t.inStep}</Badge>}
        {read == null && <Badge tone="warn">{t.unread}</Badge>}
        <span>{kinds[kind]}</span>
        {material.media && <span>{media[material.media]}</span>}
        {kind === "folder" && read != null && <span>{t.fileCount(files)}</span>}
        {revision > 0 && <span>{words.revision(revision)}</span>}
        {revision > 0 && <span>{t.fragmentCount(fragments)}</span>}
        {several && (
          <span>
            <AgentName agent={agent} />
          </span>
        )}
        <span>
          <AudienceName audience={audience} />
        </span>
        {read != null && (
          <span>
            {t.read} <When t={read} />
          </span>
        )}
      </div>
      {failure && <p className="small misread">{failure}</p>}
    </>
  );
}

function Actions({ material, onRead }: { material: Material; onRead(run?: RunId): void }): ReactNode {
  const { id, kind, source, agent, audience, follow, read } = material;
  return (
    <div className="row wrap">
      {kind === "folder" && (
        <CommandButton
          className="quiet"
          command={{ add_material: { source, agent, audience, follow: !follow } }}
        >
          {follow ? t.unfollow : t.follow}
        </CommandButton>
      )}
      <CommandButton
        className="quiet"
        command={{ read_material: { material: id } }}
        onDone={(answer) => onRead(variant(answer, "started")?.run)}
      >
        {read == null ? t.first : t.again}
      </CommandButton>
      <ForgetButton id={id} consequence={t.forgetting} after="/materials" />
    </div>
  );
}

function OneMaterial({ id }: { id: string }): ReactNode {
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
            <Facts material={known} />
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
