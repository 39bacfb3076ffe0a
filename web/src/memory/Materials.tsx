import { FolderOpen } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { CommandButton } from "../design/commands";
import { AddButton } from "../design/Dialog";
import { Badge, Callout, Empty, Problem } from "../design/feedback";
import { List } from "../design/lists";
import { messages } from "../i18n/messages";
import { titles } from "../i18n/titles";
import { words } from "../i18n/vocabulary";
import { useErrand } from "../setup/Errand";
import { sendThen, useCommand, useReading } from "../wire/readings";
import type { Answer, Material } from "../wire/schema";
import { ForgetButton } from "./Forget";
import { Notes } from "./Found";
import { MaterialForm } from "./MaterialForm";

const t = messages({
  empty: ["No material yet", "还没有资料"],
  hint: [
    "Add a manual, a folder of notes or a web page for the agent to search.",
    "添加手册、笔记文件夹或网页，供智能体搜索。",
  ],
  again: ["Read again", "重新读取"],
  first: ["Read", "读取"],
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

type Of = { material: Material };

export function Materials({ agent, about }: { agent?: string; about?: string }): ReactNode {
  const [errand, follow] = useErrand({ neutral: true });
  const reading = useCommand();
  const read = ({ id }: Material): void => sendThen(reading, { read_material: { material: id } }, follow);
  const add = (
    <AddButton label={words.addMaterial}>
      <MaterialForm agent={agent} onDone={read} />
    </AddButton>
  );
  const all = useReading({ materials: {} });
  const own = all.data?.materials.filter((it) => !agent || it.agent === agent);
  return (
    <List
      title={titles.materials}
      about={about}
      actions={add}
      reading={all}
      empty={<Empty icon={FolderOpen} title={t.empty} hint={t.hint} />}
    >
      {reading.error && <Problem error={reading.error} />}
      {errand}
      {own?.map((material) => (
        <Row key={material.id} material={material} name={material.source}>
          <Actions material={material} onRead={follow} />
        </Row>
      ))}
    </List>
  );
}

export function Row({ material, name, children }: Of & { name: string; children?: ReactNode }): ReactNode {
  return (
    <article className="stack tight" aria-label={name}>
      <Link href={`/materials/${material.id}`}>
        <strong>{name}</strong>
      </Link>
      <Facts material={material} actions={children} />
    </article>
  );
}

export function Facts({ material, actions }: Of & { actions?: ReactNode }): ReactNode {
  const { kind, follow, revision, fragments, files, read, failure } = material;
  return (
    <Notes of={{ ...material, at: read }} actions={actions}>
      {follow && <Badge tone="accent">{t.inStep}</Badge>}
      {read == null && <Badge tone="warn">{words.unread}</Badge>}
      {kind === "folder" && read != null && <span>{t.fileCount(files)}</span>}
      {revision > 1 && <span>{words.revision(revision)}</span>}
      {revision > 0 && <span>{t.fragmentCount(fragments)}</span>}
      {failure && <Callout tone="bad" text={failure} />}
    </Notes>
  );
}

export function Actions({ material, onRead }: Of & { onRead(answer: Answer): void }): ReactNode {
  const { id, kind, source, agent, audience, follow, read } = material;
  return (
    <div className="row wrap">
      {kind === "folder" && (
        <CommandButton
          label={follow ? t.unfollow : t.follow}
          className="quiet"
          command={{ add_material: { source, agent, audience, follow: !follow } }}
        />
      )}
      <CommandButton
        label={read == null ? t.first : t.again}
        className="quiet"
        command={{ read_material: { material: id } }}
        onDone={onRead}
      />
      <ForgetButton id={id} consequence={t.forgetting} after="/memory" />
    </div>
  );
}
