import { Brain, SearchX } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { Badge, Empty, When, type Tone } from "../design/feedback";
import { moment, shortId } from "../i18n/format";
import { messages } from "../i18n/messages";
import { words } from "../i18n/vocabulary";
import { useAgents } from "../team/minds";
import type { Corpus, Coverage, Found, Hit, MatchedBy, MemoryOrigin } from "../wire/schema";
import { AudienceName } from "./audiences";
import { SourceLink } from "./SourceLink";
import "./memory.css";

const t = messages({
  coverage: (state: string) => [`Coverage: ${state}`, `覆盖范围：${state}`],
  substitute: (other: string) => [`It stood in for ${other}.`, `代替了 ${other}。`],
  none: ["No hits", "没有结果"],
  unsure: ["Not everything could be searched", "未能搜索全部内容"],
  more: ["Nothing came back, but there may be something.", "没有返回结果，但不代表不存在。"],
  erased: ["Erased since", "此后已清除"],
  found: (n: number) => [`Found ${n}`, `找到 ${n} 条`],
  gave: (n: number) => [`${n} given to the model`, `${n} 条已交给模型`],
  given: ["Given to the model", "已交给模型"],
  expired: ["Expired", "已过期"],
});

export const corpora: Record<Corpus, string> = messages({
  memory: ["Memories", "记忆"],
  conversations: ["Chats", "对话"],
  materials: ["Materials", "资料"],
  catalogue: ["Catalogue", "工具目录"],
});
export const origins: Record<MemoryOrigin, string> = messages({
  real: ["Real", "真实"],
  fictional: ["Fictional", "虚构"],
  simulated: ["Simulated", "模拟"],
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
/** How many characters are shown before a match that lies far into a text. */
const LEAD_IN = 80;

/** Hits that went to a model, each as its source and fragment. */
export type Given = [string, number][];

const tones: Record<Coverage, Tone> = { complete: "good", partial: "warn", unknown: "warn", failed: "bad" };
const covered = ({ coverage }: Found): ReactNode => (
  <Badge tone={tones[coverage]}>{t.coverage(coverages[coverage])}</Badge>
);

function consulted({ providers }: Found): ReactNode {
  return providers.map(({ provider, coverage, reason, substitute_for }) => (
    <p key={provider} className="muted small">
      <code>{provider}</code>: {coverages[coverage]}
      {reason && ` · ${reason}`}
      {substitute_for && ` · ${t.substitute(substitute_for)}`}
    </p>
  ));
}

/** A `detailed` hit says how it was found. */
type Shown = { detailed?: boolean; given?: Given; actions?(hit: Hit): ReactNode };

const hitRows = ({ hits }: Found, shown: Shown): ReactNode =>
  hits.map((hit) => <HitRow key={`${hit.source} ${hit.fragment}`} hit={hit} {...shown} />);

/** The rows of a search's card. Only complete coverage can say that there is nothing. */
export function Results({ found, ...shown }: { found: Found } & Shown): ReactNode {
  const said = found.coverage === "complete" ? { title: t.none } : { title: t.unsure, hint: t.more };
  return (
    <div className="items">
      {shown.detailed && (
        <div className="row wrap notes">
          {covered(found)}
          {consulted(found)}
        </div>
      )}
      {hitRows(found, shown)}
      {found.hits.length === 0 && <Empty icon={SearchX} {...said} />}
    </div>
  );
}

/** What a search found, and what of it went to the model. That may have been found in an earlier turn. */
export function FoundNote({ found, given }: { found?: Found; given?: Given }): ReactNode {
  const none = found?.coverage === "complete" ? t.none : t.unsure;
  const counts = [
    found && (found.hits.length ? t.found(found.hits.length) : none),
    given && t.gave(given.length),
  ];
  return (
    <details className="found">
      <summary className="muted small">
        <Brain />
        {counts.filter(Boolean).join(" · ")} {found && covered(found)}
      </summary>
      <div className="card items compact">
        {found && <div className="row wrap notes">{consulted(found)}</div>}
        {found
          ? hitRows(found, { detailed: true, given })
          : given?.map(([id, fragment]) => (
              <p key={`${id} ${fragment}`}>
                <SourceLink id={id} fragment={fragment} />
              </p>
            ))}
      </div>
    </details>
  );
}

function HitRow({ hit, given, detailed, actions }: { hit: Hit } & Shown): ReactNode {
  const { corpus, source, revision, fragment, text } = hit;
  return (
    <article className="stack tight">
      {text == null ? <p className="muted">{t.erased}</p> : <Passage {...hit} text={text} />}
      <Notes of={hit} actions={actions?.(hit)}>
        {given?.some(([id, at]) => id === source && at === fragment) && (
          <Badge tone="accent">{t.given}</Badge>
        )}
        <span>{corpora[corpus]}</span>
        {detailed &&
          hit.ways.map(({ provider, by }) => (
            <span key={provider + by}>
              <code>{provider}</code> {ways[by]}
            </span>
          ))}
        {text != null && corpus === "materials" && (
          <SourceLink id={source} revision={revision} fragment={fragment} />
        )}
        {text != null && source.startsWith("memory_") && <HistoryLink id={source} />}
      </Notes>
    </article>
  );
}

type Noted = Pick<Hit, "agent" | "origin" | "at" | "until" | "audience">;

/** What is said under a memory, a hit or a material. What is usual is left out. */
export function Notes({
  of,
  actions,
  children,
}: {
  of: Noted;
  actions?: ReactNode;
  children: ReactNode;
}): ReactNode {
  const { agent, origin, at, until, audience } = of;
  const agents = new Map(useAgents());
  return (
    <div className="row wrap">
      <div className="row wrap notes muted small lead">
        {until != null && hasPassed(until) && <Badge tone="warn">{`${t.expired} ${moment(until)}`}</Badge>}
        {until != null && !hasPassed(until) && <span>{`${words.until} ${moment(until)}`}</span>}
        {origin && origin !== "real" && <Badge>{origins[origin]}</Badge>}
        {agents.size > 1 && agent && <span>{agents.get(agent) ?? shortId(agent)}</span>}
        {at != null && <When t={at} />}
        {audience && audience !== "owner" && (
          <span>
            <AudienceName audience={audience} />
          </span>
        )}
        {children}
      </div>
      {actions}
    </div>
  );
}

const hasPassed = (time: number): boolean => time <= Date.now();

export function HistoryLink({ id }: { id: string }): ReactNode {
  return <Link href={`/memory/${id}`}>{words.history}</Link>;
}

export function Passage({ speaker, text, matched = [] }: Partial<Hit> & { text: string }): ReactNode {
  const [characters, first] = [[...text], matched[0]?.[0] ?? 0];
  const edges = [first > 2 * LEAD_IN ? first - LEAD_IN : 0, ...matched.flat()];
  const pieces = edges.map((edge, at) => characters.slice(edge, edges[at + 1]).join(""));
  return (
    <p className={matched.length ? "clamp passage" : "prose clamp passage"}>
      {speaker && (
        <strong>
          <bdi>{speaker}</bdi>:{" "}
        </strong>
      )}
      {edges[0]! > 0 && "…"}
      {pieces.map((piece, at) => (at % 2 ? <mark key={at}>{piece}</mark> : piece))}
    </p>
  );
}
