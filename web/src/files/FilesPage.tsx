import { useMutation } from "@tanstack/react-query";
import { File as FileIcon, Folder, FolderOpen, Upload } from "lucide-react";
import { Fragment, useState, type ReactNode } from "react";
import { Link } from "wouter";
import { spelledOut } from "../content/inert";
import { Callout, Empty, Loaded, More, Problem, Spinner, When } from "../design/feedback";
import { SearchBox } from "../design/forms";
import { Card, Page, Table } from "../design/layout";
import { size } from "../i18n/format";
import { messages } from "../i18n/messages";
import { titles } from "../i18n/titles";
import { words } from "../i18n/vocabulary";
import { useAddress } from "../shell/address";
import { AgentChoice, WithAgent } from "../team/minds";
import { readAgain, useReading } from "../wire/readings";
import type { Agent, FileEntry } from "../wire/schema";
import { DownloadLink, FileLink } from "./FileLink";
import { FilePicker } from "./FilePicker";
import { folderHref, InWorkspace, upload, type Whose } from "./place";

const t = messages({
  about: [
    "The workspace: the folder in which the agent reads and makes files.",
    "工作区：智能体在这个文件夹中读取和创建文件。",
  ],
  upload: ["Upload", "上传"],
  path: ["Folder", "文件夹"],
  filter: ["Filter by name", "按名称筛选"],
  size: ["Size", "大小"],
  changed: ["Changed", "修改时间"],
  empty: ["No files here", "这里没有文件"],
  hint: ["Drop files on this page, or ask the agent to make one.", "把文件拖到此页面，或让智能体创建一个。"],
  crowded: ["Only 10,000 of this folder's entries are listed.", "此文件夹只列出了 10,000 项。"],
  taken: (name: string) => [`${name} is here already.`, `这里已经有 ${name}。`],
  replace: ["Replace it", "替换"],
  keep: ["Keep the old one", "保留原文件"],
});

const AT_ONCE = 200;

export function FilesPage(): ReactNode {
  const address = useAddress();
  const [run, path] = [address.get("run"), address.get("path") ?? "."];
  return (
    <WithAgent>
      {(agent) => (
        <Browser key={path} agent={agent} whose={run ? { run } : { agent: agent.id }} path={path} />
      )}
    </WithAgent>
  );
}

function Browser({ agent, whose, path }: { agent: Agent; whose: Whose; path: string }): ReactNode {
  const [filter, setFilter] = useState("");
  const [shown, setShown] = useState(AT_ONCE);
  const [taken, setTaken] = useState<File[]>([]);
  const inside = (name: string): string => (path === "." ? name : `${path}/${name}`);
  const reading = useReading({ file: { ...whose, path } });
  const sending = useMutation({
    async mutationFn({ files, replace }: { files: File[]; replace?: boolean }) {
      const refused: string[] = [];
      for (const file of files) {
        await upload(whose, inside(file.name), file, replace ? "replace" : undefined).catch((error: Error) =>
          error.cause === "E_CONFLICT" ? setTaken((now) => [...now, file]) : refused.push(error.message),
        );
      }
      await readAgain();
      if (refused.length) throw new Error(refused.join("\n"));
    },
  });
  const parts = path.split("/").filter((part) => part && part !== ".");
  const name = ({ name: own, bytes }: FileEntry): ReactNode => (
    <span className="row">
      {bytes == null ? <Folder /> : <FileIcon />}
      {bytes == null ? (
        <Link href={folderHref(whose, inside(own))}>{spelledOut(own)}</Link>
      ) : (
        <FileLink path={inside(own)}>{spelledOut(own)}</FileLink>
      )}
    </span>
  );
  return (
    <Page
      title={titles.files}
      about={t.about}
      actions={
        <>
          {!whose.run && <AgentChoice agent={agent} />}
          <FilePicker className="primary" onFiles={(files) => sending.mutate({ files })}>
            {sending.isPending ? <Spinner /> : <Upload />}
            {t.upload}
          </FilePicker>
        </>
      }
    >
      <Problem error={sending.error} />
      {taken.map((file, index) => (
        <Callout key={index} tone="warn">
          <div className="row wrap" role="alert">
            <span className="lead">{t.taken(file.name)}</span>
            {[true, false].map((replace) => (
              <button
                key={String(replace)}
                onClick={() => {
                  setTaken(taken.toSpliced(index, 1));
                  if (replace) sending.mutate({ files: [file], replace });
                }}
              >
                {replace ? t.replace : t.keep}
              </button>
            ))}
          </div>
        </Callout>
      ))}
      <div className="row wrap">
        <nav className="lead" aria-label={t.path}>
          {[words.workspace, ...parts].map((part, depth) => (
            <Fragment key={depth}>
              {depth > 0 && " / "}
              {depth === parts.length ? (
                <strong>{part}</strong>
              ) : (
                <Link href={folderHref(whose, parts.slice(0, depth).join("/") || ".")}>{part}</Link>
              )}
            </Fragment>
          ))}
        </nav>
        <SearchBox label={t.filter} value={filter} onChange={setFilter} />
      </div>
      <Loaded reading={reading}>
        {({ entries, more }) => {
          const fitting = entries.filter((entry) =>
            entry.name.toLowerCase().includes(filter.trim().toLowerCase()),
          );
          return (
            <Card>
              <InWorkspace value={whose}>
                {fitting.length === 0 ? (
                  <Empty icon={FolderOpen} title={t.empty} hint={t.hint} />
                ) : (
                  <Table
                    rows={fitting.slice(0, shown)}
                    id={(entry) => entry.name}
                    columns={[
                      { title: words.name, kind: "main", cell: name },
                      { title: t.changed, kind: "end extra", cell: ({ modified }) => <When t={modified} /> },
                      {
                        title: t.size,
                        kind: "end",
                        cell: ({ name: own, bytes }) =>
                          bytes != null && (
                            <span className="row file-size">
                              {size(bytes)}
                              <DownloadLink whose={whose} path={inside(own)} />
                            </span>
                          ),
                      },
                    ]}
                  />
                )}
              </InWorkspace>
              <More
                pages={{
                  hasNextPage: fitting.length > shown,
                  isFetchingNextPage: false,
                  fetchNextPage: () => setShown(shown + AT_ONCE),
                }}
              />
              {more && <p className="muted small padded">{t.crowded}</p>}
            </Card>
          );
        }}
      </Loaded>
    </Page>
  );
}
