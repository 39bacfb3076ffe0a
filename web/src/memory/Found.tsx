import { Brain, SearchX } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { Badge, Empty, When, type Tone } from "../design/feedback";
import { messages } from "../i18n/messages";
import type { Corpus, Coverage, Found, Hit, MatchedBy } from "../wire/schema";
import { AudienceName } from "./audiences";
import { SourceLink } from "./SourceLink";
import "./memory.css";

const t = messages({
  coverage: [(state: string) => `Coverage: ${state}`, (state: string) => `覆盖范围：${state}`],
  substitute: [(other: string) => `It stood in for ${other}.`, (other: string) => `代替了 ${other}。`],
  none: ["No hits", "没有结果"],
  unsure: ["Not everything could be searched", "未能搜索全部内容"],
  more: ["Nothing came back, but there may be something.", "没有返回结果，但不代表不存在。"],
  erased: ["Erased since", "此后已清除"],
  found: [(n: number) => `Found ${n}`, (n: number) => `找到 ${n} 条`],
  gave: [(n: number) => `${n} given to the model`, (n: number) => `${n} 条已交给模型`],
  given: ["Given to the model", "已交给模型"],
  open: ["Evidence and history", "证据与历史"],
});

export const corpora: Record<Corpus, string> = messages({
  memory: ["Memories", "记忆"],
  conversations: ["Conversations", "对话"],
  materials: ["Materials", "资料"],
  catalogue: ["Catalogue", "工具目录"],
});
const coverages: Record<Coverage, string> = messages({
  complete: ["complete", "完整"],
  partial: ["partial", "部分"],
  unknown: ["unknown", "未知"],
  failed: ["failed", "失败"],
});
const ways: Record<MatchedBy, string> = messages({
  words: ["by words", "按字词"],
  meaning: ["by meaning", "按语义"],
  neighbour: ["by what was said around it", "按前后文"],
});
const tones: Record<Coverage, Tone> = { complete: "good", partial: "warn", unknown: "warn", failed: "bad" };

/** Hits that went to a model, each as its source and fragment. */
export type Given = [string, number][];

function CoverageBadge({ coverage }: { coverage: Coverage }): ReactNode {
  return <Badge tone={tones[coverage]}>{t.coverage(coverages[coverage])}</Badge>;
}

function Consulted({ found }: { found: Found }): ReactNode {
  return found.providers.map(({ provider, coverage, reason, substitute_for }) => (
    <p key={provider} className="muted small">
      <code>{provider}</code>: {coverages[coverage]}
      {reason && ` · ${reason}`}
      {substitute_for && ` · ${t.substitute(substitute_for)}`}
    </p>
  ));
}

/** The rows of a search's card. Only complete coverage can say that there is nothing. */
export function Results({ found }: { found: Found }): ReactNode {
  return (
    <div className="items">
      <div className="row wrap notes">
        <CoverageBadge coverage={found.coverage} />
        <Consulted found={found} />
      </div>
      {found.hits.map((hit) => (
        <HitRow key={`${hit.source} ${hit.fragment}`} hit={hit} />
      ))}
      {found.hits.length === 0 &&
        (found.coverage === "complete" ? (
          <Empty icon={SearchX} title={t.none} />
        ) : (
          <Empty icon={SearchX} title={t.unsure} hint={t.more} />
        ))}
    </div>
  );
}

export function FoundNote({ found, given }: { found: Found; given?: Given }): ReactNode {
  const { hits, coverage } = found;
  return (
    <details className="found">
      <summary className="muted small">
        <Brain />
        {hits.length > 0 ? t.found(hits.length) : coverage === "complete" ? t.none : t.unsure}
        {given && ` · ${t.gave(given.length)}`} <CoverageBadge coverage={coverage} />
      </summary>
      <div className="card items compact">
        <div className="row wrap notes">
          <Consulted found={found} />
        </div>
        {hits.map((hit) => (
          <HitRow
            key={`${hit.source} ${hit.fragment}`}
            hit={hit}
            given={given?.some(([source, fragment]) => source === hit.source && fragment === hit.fragment)}
          />
        ))}
      </div>
    </details>
  );
}

/** For hits that were found in an earlier turn than the one that gave them. */
export function GivenNote({ given }: { given: Given }): ReactNode {
  return (
    <details className="found">
      <summary className="muted small">
        <Brain />
        {t.gave(given.length)}
      </summary>
      <div className="card items compact">
        {given.map(([id, fragment]) => (
          <p key={`${id} ${fragment}`}>
            <SourceLink id={id} fragment={fragment} />
          </p>
        ))}
      </div>
    </details>
  );
}

function HitRow({ hit, given }: { hit: Hit; given?: boolean }): ReactNode {
  const { corpus, source, revision, fragment, text, speaker, at, audience } = hit;
  return (
    <article className="stack tight">
      {text == null ? <p className="muted">{t.erased}</p> : <Passage speaker={speaker} text={text} />}
      <div className="row wrap notes muted small">
        {given && <Badge tone="accent">{t.given}</Badge>}
        <span>{corpora[corpus]}</span>
        {at != null && <When t={at} />}
        {audience && (
          <span>
            <AudienceName audience={audience} />
          </span>
        )}
        {hit.ways.map(({ provider, by }) => (
          <span key={provider + by}>
            <code>{provider}</code> {ways[by]}
          </span>
        ))}
        {text != null && corpus === "materials" && (
          <SourceLink id={source} revision={revision} fragment={fragment} />
        )}
        {text != null && source.startsWith("memory_") && <HistoryLink id={source} />}
      </div>
    </article>
  );
}

export function HistoryLink({ id }: { id: string }): ReactNode {
  return <Link href={`/memory/${id}`}>{t.open}</Link>;
}

export function Passage({ speaker, text }: { speaker?: string | null; text: string }): ReactNode {
  return (
    <p className="prose passage">
      {speaker && (
        <strong>
          <bdi>{speaker}</bdi>:{" "}
        </strong>
      )}
      {text}
    </p>
  );
}
