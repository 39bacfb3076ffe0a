import { useWindowVirtualizer } from "@tanstack/react-virtual";
import { useCallback, useEffect, useLayoutEffect, useRef, useState, type ReactNode } from "react";
import { Markdown } from "../content/Markdown";
import { Said } from "../content/Media";
import { Button } from "../design/buttons";
import { When } from "../design/feedback";
import { submitting } from "../design/forms";
import { Card } from "../design/layout";
import { messages } from "../i18n/messages";
import { completions, who, words } from "../i18n/vocabulary";
import { RunLink } from "../runs/RunLink";
import { useAddress } from "../shell/address";
import { isSignal, PAGE_TURNS, pageOf } from "../wire/rounds";
import type { PagedRounds } from "../wire/useRounds";
import { Policy } from "./Policy";
import { pageTitle, TimeLens } from "./TimeLens";
import { Ending, Events, TurnCard } from "./TurnView";

const t = messages({
  effort: ["effort", "推理强度"],
  goTo: ["Go to turn", "跳到轮次"],
  latest: ["Latest", "最新"],
});

const TURN_HEIGHT = 240;

/** Every turn has its place in the list. Only those in view are drawn, and their pages are read on demand. */
export function TurnList({ rounds }: { rounds: PagedRounds }): ReactNode {
  const { opening, closing, load } = rounds;
  const address = useAddress();
  const head = useRef<HTMLDivElement>(null);
  const [margin, setMargin] = useState<number>();
  useLayoutEffect(() => {
    const observer = new ResizeObserver(
      () => head.current && setMargin(head.current.getBoundingClientRect().top + scrollY),
    );
    observer.observe(head.current!.closest(".page")!);
    return () => observer.disconnect();
  }, []);
  const list = useWindowVirtualizer({
    count: rounds.last,
    estimateSize: () => TURN_HEIGHT,
    overscan: 3,
    scrollMargin: margin,
    scrollPaddingStart: 64,
    useFlushSync: false,
  });
  const items = list.getVirtualItems();

  const missing = items.find(({ index }) => !rounds.turns.has(index + 1))?.index;
  useEffect(() => {
    if (missing !== undefined) load(pageOf(missing + 1));
  }, [missing, load, rounds]);

  const show = useCallback((turn: number) => list.scrollToIndex(turn - 1, { align: "start" }), [list]);
  const linked = Math.min(Math.trunc(Number(address.get("turn"))), rounds.last);
  const ready = margin !== undefined && rounds.turns.has(linked);
  useEffect(() => {
    if (ready) show(linked);
    else if (linked > 0) load(pageOf(linked));
  }, [linked, ready, show, load]);
  const goTo = (turn: number): void => {
    address.replace({ turn: String(turn) });
    show(turn);
  };

  const page = pageOf((list.range?.startIndex ?? 0) + 1);
  return (
    <div className="reading">
      <div className="stack">
        {opening && (
          <section className="card turn opening" aria-label={words.task}>
            <header className="row wrap small muted">
              <strong>{words.task}</strong>
              <span className="grow">
                {opening.parent ? (
                  <RunLink run={opening.parent} by="name" />
                ) : (
                  (opening.guest ?? (opening.dispatched_by && who(opening.dispatched_by)))
                )}
              </span>
              {opening.effort && <span>{`${t.effort}: ${opening.effort}`}</span>}
              <When t={opening.t} />
            </header>
            <div className="stack">
              {opening.dispatched_by === "person" ? (
                <Said text={opening.task} markdown />
              ) : (
                !isSignal(opening.task, rounds.prelude) && <Markdown text={opening.task} />
              )}
              {opening.policy && <Policy policy={opening.policy} worktree={rounds.worktree} />}
              <Events {...rounds.prelude} folded />
            </div>
          </section>
        )}
        {!opening && <Events {...rounds.prelude} folded />}
        {rounds.last > PAGE_TURNS / 5 && (
          <form className="row" onSubmit={submitting((entries) => goTo(entries.number("turn")!))}>
            <input
              name="turn"
              type="number"
              min={1}
              max={rounds.last}
              required
              aria-label={t.goTo}
              placeholder={t.goTo}
              style={{ width: 130 }}
            />
            <Button label={t.latest} onClick={() => goTo(rounds.last)} />
          </form>
        )}
        <div ref={head} className="turns" style={{ height: list.getTotalSize() }}>
          {items.map(({ index, start }) => {
            const turn = rounds.turns.get(index + 1);
            return (
              <div
                key={index}
                data-index={index}
                ref={list.measureElement}
                style={{ transform: `translateY(${start - (margin ?? 0)}px)` }}
              >
                {turn ? (
                  <TurnCard turn={turn} />
                ) : (
                  <div className="card padded muted" style={{ height: TURN_HEIGHT - 14 }}>
                    {words.turn(index + 1)}
                  </div>
                )}
              </div>
            );
          })}
        </div>
        <Ending rounds={rounds} />
        {closing?.completion === "done" && (
          <p className="muted small">
            {completions.done} · <When t={closing.t} />
          </p>
        )}
      </div>
      {rounds.last > 0 && (
        <aside>
          <Card title={pageTitle(page, rounds.last)}>
            <TimeLens rounds={rounds} page={page} onTurn={show} />
          </Card>
        </aside>
      )}
    </div>
  );
}
