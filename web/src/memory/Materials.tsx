import { FolderOpen } from "lucide-react";
import { useState, type ReactNode } from "react";
import { Link } from "wouter";
import { AddButton } from "../design/Dialog";
import { Badge, Empty, Loaded, Problem } from "../design/feedback";
import { CommandButton } from "../design/forms";
import { Card } from "../design/layout";
import { messages } from "../i18n/messages";
import { titles } from "../i18n/titles";
import { words } from "../i18n/vocabulary";
import { Errand } from "../setup/Errand";
import { variant } from "../wire/host";
import { useCommand, useReading } from "../wire/readings";
import type { Material, RunId } from "../wire/schema";
import { ForgetButton } from "./Forget";
import { Notes } from "./Found";
import { MaterialForm } from "./MaterialForm";

const t = messages({
  add: ["Add a material", "添加资料"],
  empty: ["No material yet", "还没有资料"],
  hint: [
    "Add a manual, a folder of notes or a web page for the agent to search.",
    "添加手册、笔记文件夹或网页，供智能体搜索。",
  ],
  again: ["Read again", "重新读取"],
  first: ["Read", "读取"],
  unread: ["Not read yet", "尚未读取"],
  inStep: ["Kept in step", "保持同步"],
  follow: ["Keep in step", "开始同步"],
  unfollow: ["Stop keeping in step", "停止同步"],
  fileCount: (n: number) => [`${n} ${n === 1 ? "file" : "files"}`, `${n} 个文件`],
  fragmentCount: (n: number) => [`${n} ${n === 1 ? "fragment" : "fragments"}`, `${n} 段`],
  forgetting: [
    "Its text is erased in every revision, with each copy in conversations and providers. The original stays where it is.",
    "它所有修订的文本都会被清除，对话和检索源中的副本也一样。原始文件保持不变。",
  ],
});

export function Materials({ agent }: { agent: string | null }): ReactNode {
  const [run, setRun] = useState<RunId>();
  const reading = useCommand();
  const read = ({ id }: Material): void =>
    reading.mutate(
      { read_material: { material: id } },
      { onSuccess: (answer) => setRun(variant(answer, "started")?.run) },
    );
  const add = (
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
  );
  return (
    <Card title={titles.materials} actions={add}>
      <Loaded reading={useReading({ materials: {} })}>
        {({ materials }) => (
          <div className="items">
            <Problem error={reading.error} />
            {run && <Errand key={run} run={run} neutral />}
            {materials.length === 0 && <Empty icon={FolderOpen} title={t.empty} hint={t.hint} />}
            {materials
              .filter((it) => !agent || it.agent === agent)
              .map((material) => (
                <Row key={material.id} material={material} name={material.source}>
                  <Actions material={material} onRead={setRun} />
                </Row>
              ))}
          </div>
        )}
      </Loaded>
    </Card>
  );
}

export function Row({
  material,
  name,
  children,
}: {
  material: Material;
  name: string;
  children?: ReactNode;
}): ReactNode {
  return (
    <article className="stack tight" aria-label={name}>
      <Link href={`/materials/${material.id}`}>
        <strong>{name}</strong>
      </Link>
      <div className="row wrap">
        <Facts material={material} />
        {children}
      </div>
    </article>
  );
}

export function Facts({ material }: { material: Material }): ReactNode {
  const { kind, follow, revision, fragments, files, read, failure } = material;
  return (
    <Notes of={{ ...material, at: read }}>
      {follow && <Badge tone="accent">{t.inStep}</Badge>}
      {read == null && <Badge tone="warn">{t.unread}</Badge>}
      {kind === "folder" && read != null && <span>{t.fileCount(files)}</span>}
      {revision > 1 && <span>{words.revision(revision)}</span>}
      {revision > 0 && <span>{t.fragmentCount(fragments)}</span>}
      {failure && <span className="misread">{failure}</span>}
    </Notes>
  );
}

export function Actions({ material, onRead }: { material: Material; onRead(run?: RunId): void }): ReactNode {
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
      <ForgetButton id={id} consequence={t.forgetting} after="/memory" />
    </div>
  );
}
