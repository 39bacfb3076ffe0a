import type { ReactNode } from "react";
import { Callout } from "../design/feedback";
import { messages } from "../i18n/messages";
import { titles } from "../i18n/titles";
import { words } from "../i18n/vocabulary";
import type { Member } from "../team/minds";
import { useReading } from "../wire/readings";

const t = messages({
  noModel: ["The agent has no model yet, so it cannot answer.", "智能体还没有模型，因此无法回答。"],
  unborn: (name: string) => [`${name} has no program yet.`, `${name} 还没有程序。`],
  broken: (name: string) => [
    `A program of ${name} cannot run, so the repair program answers in its place.`,
    `${name} 的程序无法运行，目前由修复程序代为应答。`,
  ],
});

export const noModel: ReactNode = (
  <Callout tone="warn" link={["/welcome", words.addModel]}>
    {t.noModel}
  </Callout>
);

/** Says so if an agent has no model, or no program that can run, and leads to the page for that. */
export function Unready({ agent: { id, name }, model }: Pick<Member, "agent" | "model">): ReactNode {
  const { birth, broken } = useReading({ standing: { agent: id } }).data ?? {};
  const text = birth && birth.stage !== "born" ? t.unborn(name) : broken?.[0] && t.broken(name);
  return (
    <>
      {!model && noModel}
      {text && <Callout tone="warn" text={text} link={[`/growth?agent=${id}`, titles.growth]} />}
    </>
  );
}
