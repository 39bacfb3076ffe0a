import { Timer } from "lucide-react";
import { memo, useEffect, type ReactNode } from "react";
import { Empty } from "../design/feedback";
import { duration } from "../i18n/format";
import { messages } from "../i18n/messages";
import { words } from "../i18n/vocabulary";
import { PAGE_TURNS, turnsBetween } from "../wire/rounds";
import type { PagedRounds } from "../wire/useRounds";
import { busy, spansOf, type Span } from "./spans";

const t = messages({
  model: ["Model", "模型"],
  tool: ["Tools", "工具"],
  approval: ["Approval", "审批"],
  running: ["running", "进行中"],
  empty: ["No model call yet", "还没有模型调用"],
  before: ["The pale part is the wait for the first output.", "浅色部分是等待首次输出的时间。"],
  turns: (first: number, last: number) => [`Turns ${first}–${last}`, `第 ${first}–${last} 轮`],
});

const kinds = ["model", "tool", "approval"] as const;

export function pageTitle(page: number, last: number): string {
  return t.turns((page - 1) * PAGE_TURNS + 1, Math.min(page * PAGE_TURNS, last));
}

type Lensed = { rounds: PagedRounds; page: number; onTurn(turn: number): void };

/** One page of turns on one time axis. Each span has a row, so parallel ones lie side by side. */
export const TimeLens = memo(function TimeLens({ rounds, page, onTurn }: Lensed): ReactNode {
  const { load } = rounds;
  const first = (page - 1) * PAGE_TURNS + 1;
  const missing = first <= rounds.last && !rounds.turns.has(first);
  useEffect(() => {
    if (missing) load(page);
  }, [missing, load, page]);
  if (rounds.last === 0) return <Empty icon={Timer} title={t.empty} />;

  const spans = turnsBetween(rounds, first, page * PAGE_TURNS).flatMap(spansOf);
  const times = spans.flatMap((span) => span.time ?? []);
  const origin = Math.min(...times.map(({ start }) => start));
  const length = Math.max(1, ...times.map(({ end }) => end - origin));
  return (
    <div className="lens">
      <div className="row wrap notes small legend">
        {kinds.map((kind) => {
          const measured = spans.filter((span) => span.kind === kind && span.time);
          return (
            measured.length > 0 && (
              <span key={kind} className="nowrap" data-kind={kind}>
                <i /> {t[kind]} <span className="muted">{duration(busy(measured) * 1000)}</span>
              </span>
            )
          );
        })}
      </div>
      {times.length > 0 && (
        <div className="span axis muted">
          <span />
          <span className="row">
            <span className="grow">0</span>
            {duration(length * 1000)}
          </span>
        </div>
      )}
      {spans.map((span, index) => (
        <Row key={index} {...span} origin={origin} length={length} onClick={() => onTurn(span.turn)} />
      ))}
      <p className="muted small legend">{t.before}</p>
    </div>
  );
});

function Row({
  origin,
  length,
  onClick,
  ...span
}: Span & { origin: number; length: number; onClick(): void }): ReactNode {
  const { kind, time } = span;
  const share = (ms: number, of = length): string => `${(100 * ms) / of}%`;
  return (
    <button
      className="span"
      data-kind={kind}
      data-failed={span.failed}
      title={span.subject ?? span.name}
      onClick={onClick}
    >
      <span className="clip">
        {kind === "model" ? words.turn(span.turn) : kind === "tool" ? span.name : t.approval}{" "}
        <span className="muted">{kind === "model" ? span.name : span.subject}</span>
      </span>
      <span className="track">
        {time && (
          <i style={{ left: share(time.start - origin), width: share(time.end - time.start) }}>
            {time.first != null && (
              <i style={{ width: share(time.first - time.start, time.end - time.start) }} />
            )}
          </i>
        )}
      </span>
      <span className="muted">
        {time ? duration((time.end - time.start) * 1000) : span.running ? t.running : words.unmeasured}
      </span>
    </button>
  );
}
