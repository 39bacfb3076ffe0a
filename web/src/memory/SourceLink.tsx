import type { ReactNode } from "react";
import { Link } from "wouter";
import { shortId } from "../i18n/format";
import { messages } from "../i18n/messages";
import { RunLink } from "../runs/RunLink";
import { useReading } from "../wire/readings";

const t = messages({
  fragment: (n: number) => [`fragment ${n}`, `第 ${n} 段`],
});

const EXCERPT = 100;

interface Source {
  id: string;
  revision?: number;
  fragment?: number;
}

/** A link to a run, a memory or a material, under its own words. One that is gone keeps its id. */
export function SourceLink(source: Source): ReactNode {
  if (source.id.startsWith("run_")) return <RunLink run={source.id} by="task" />;
  if (source.id.startsWith("memory_")) return <MemoryLink id={source.id} />;
  return source.id.startsWith("material_") ? <MaterialLink {...source} /> : <code>{source.id}</code>;
}

function MemoryLink({ id }: Source): ReactNode {
  const { data, error } = useReading({ memory: { id } });
  if (error || !data) return <code title={error?.message}>{shortId(id)}</code>;
  const text = [...data.revisions[0]!.text];
  return (
    <Link href={`/memory/${id}`}>
      {text.slice(0, EXCERPT).join("")}
      {text.length > EXCERPT && "…"}
    </Link>
  );
}

function MaterialLink({ id, revision, fragment }: Source): ReactNode {
  const { data, error } = useReading({ fragments: { material: id } });
  if (error || !data) return <code title={error?.message}>{shortId(id)}</code>;
  const place = fragment ? `?from=${fragment}${revision ? `&revision=${revision}` : ""}` : "";
  return (
    <Link href={`/materials/${id}${place}`}>
      {data.material.source}
      {!!fragment && ` · ${t.fragment(fragment)}`}
    </Link>
  );
}
