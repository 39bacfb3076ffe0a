import type { ReactNode } from "react";
import { Link } from "wouter";
import { Callout } from "../design/feedback";
import { messages } from "../i18n/messages";
import { titles } from "../i18n/titles";
import { useReading } from "../wire/readings";
import type { Agent } from "../wire/schema";

const t = messages({
  unborn: (name: string) => [`${name} has no program yet.`, `${name} 还没有程序。`],
  broken: (name: string) => [
    `A program of ${name} cannot run, so the repair program answers in its place.`,
    `${name} 的程序无法运行，目前由修复程序代为应答。`,
  ],
});

/** Says so if an agent has no program that can run, and leads to the page for that. */
export function Unready({ agent: { id, name } }: { agent: Agent }): ReactNode {
  const { birth, broken } = useReading({ standing: { agent: id } }).data ?? {};
  const unborn = birth && birth.stage !== "born";
  return (
    (unborn || !!broken?.length) && (
      <Callout tone="warn" action={<Link href={`/growth?agent=${id}`}>{titles.growth}</Link>}>
        {unborn ? t.unborn(name) : t.broken(name)}
      </Callout>
    )
  );
}
