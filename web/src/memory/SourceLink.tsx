import type { ReactNode } from "react";
import { Link } from "wouter";
import { shortened, shortId } from "../i18n/format";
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
  const { id } = source;
  if (id.startsWith("run_")) return <RunLink run={id} by="task" />;
  return /^(memory|material)_/.test(id) ? <KeptLink {...source} /> : <code>{id}</code>;
}

function KeptLink({ id, revision, fragment }: Source): ReactNode {
  const { data, error } = useReading(
    id.startsWith("memory_") ? { memory: { id } } : { fragments: { material: id } },
  );
  if (error || !data) return <code title={error?.message}>{shortId(id)}</code>;
  if ("revisions" in data)
    return <Link href={`/memory/${id}`}>{shortened(data.revisions[0]!.text, EXCERPT)}</Link>;
  const place = fragment ? `?from=${fragment}${revision ? `&revision=${revision}` : ""}` : "";
  return (
    <Link href={`/materials/${id}${place}`}>
      {data.material.source}
      {!!fragment && ` · ${t.fragment(fragment)}`}
    </Link>
  );
}
