import { useMutation } from "@tanstack/react-query";
import { File as FileIcon, Folder, FolderOpen } from "lucide-react";
import { Fragment, useState, type ReactNode } from "react";
import { Link } from "wouter";
import { spelledOut } from "../content/inert";
import { Button } from "../design/buttons";
import { Callout, Empty, Problem, When } from "../design/feedback";
import { SearchBox } from "../design/fields";
import { Card, Page, Table, type Column } from "../design/layout";
import { Capped } from "../design/lists";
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

export default function FilesPage(): ReactNode {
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
  const settle = (file: File): void => setTaken(taken.filter((other) => other !== file));
  const wanted = filter.trim().toLowerCase();
  const fitting = reading.data?.entries.filter((entry) => entry.name.toLowerCase().includes(wanted)) ?? [];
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
  const weight = ({ name: own, bytes }: FileEntry): ReactNode =>
    bytes != null && (
      <span className="row file-size">
        {size(bytes)}
        <DownloadLink whose={whose} path={inside(own)} />
      </span>
    );
  const columns: Column<FileEntry>[] = [
    { title: words.name, kind: "main", cell: name },
    { title: t.changed, kind: "end extra", cell: ({ modified }) => <When t={modified} /> },
    { title: t.size, kind: "end", cell: weight },
  ];
  return (
    <Page
      title={titles.files}
      about={t.about}
      actions={
        <>
          {!whose.run && <AgentChoice agent={agent} />}
          <FilePicker
            multiple
            className="primary"
            label={words.upload}
            busy={sending.isPending}
            onFiles={(files) => sending.mutate({ files })}
          />
        </>
      }
    >
      <Problem error={sending.error} />
      {taken.map((file, index) => (
        <Callout key={index} tone="warn">
          <div className="row wrap" role="alert">
            <span className="lead">{t.taken(file.name)}</span>
            <Button
              label={t.replace}
              onClick={() => (settle(file), sending.mutate({ files: [file], replace: true }))}
            />
            <Button label={t.keep} onClick={() => settle(file)} />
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
        <SearchBox label={t.filter} value={filter} onValue={setFilter} />
      </div>
      <Card reading={reading}>
        {fitting.length === 0 ? (
          <Empty icon={FolderOpen} title={t.empty} hint={t.hint} />
        ) : (
          <InWorkspace value={whose}>
            <Capped rows={fitting} step={AT_ONCE}>
              {(shown) => <Table rows={shown} id={(entry) => entry.name} columns={columns} />}
            </Capped>
          </InWorkspace>
        )}
        {reading.data?.more && <p className="muted small padded">{t.crowded}</p>}
      </Card>
    </Page>
  );
}
