import { Children, Fragment, useState, type ReactNode } from "react";
import { Link } from "wouter";
import { language } from "../i18n/messages";
import { Badge, More, Spinner, type Tone } from "./feedback";
import { Card, type CardProps } from "./layout";
import "./lists.css";

/** A card of items. With no item it says `empty` or, without that, is left out. */
export function List({
  about,
  empty,
  children,
  ...card
}: CardProps & { about?: ReactNode; empty?: string }): ReactNode {
  const isEmpty = Children.toArray(children).length === 0;
  return (
    (empty || !isEmpty) && (
      <Card {...card}>
        <div className="items">
          {about && <p className="muted small">{about}</p>}
          {isEmpty ? <p className="muted">{empty}</p> : children}
        </div>
      </Card>
    )
  );
}

type ItemProps = CardProps & { href?: string; marks?: ReactNode; notes?: ReactNode };

/** One thing in a list. `marks` stand beside its title, and `notes` under it. */
export function Item({ title, href, marks, notes, actions, children }: ItemProps): ReactNode {
  return (
    <div className="stack tight" {...(typeof title === "string" && { role: "group", "aria-label": title })}>
      <div className="row wrap">
        <div className="lead">
          <div className="row wrap">
            <strong>{href ? <Link href={href}>{title}</Link> : title}</strong>
            {marks}
          </div>
          {notes}
        </div>
        {actions}
      </div>
      {children}
    </div>
  );
}

/** Short facts on one line. Those that are empty are left out. */
export function smallPrint(...notes: ReactNode[]): ReactNode {
  return (
    <div className="row wrap notes muted small">
      {notes.map((note, index) => !!note && <span key={index}>{note}</span>)}
    </div>
  );
}

/** Values by their labels. A row with no value is left out. */
export function Facts({ rows }: { rows: Record<string, ReactNode> }): ReactNode {
  return (
    <dl className="facts">
      {Object.entries(rows).map(
        ([label, value]) =>
          !!value && (
            <Fragment key={label}>
              <dt>{label}</dt>
              <dd>{value}</dd>
            </Fragment>
          ),
      )}
    </dl>
  );
}

/** A part of a page that is seldom needed. */
export function Fold({
  title,
  about,
  open,
  children,
}: CardProps & { title: string; about?: string; open?: boolean }): ReactNode {
  const summary = (
    <>
      <strong>{title}</strong> <span className="muted small">{about}</span>
    </>
  );
  return (
    <section className="card" aria-label={title}>
      <Lazy className="fold" title={summary} open={open}>
        {children}
      </Lazy>
    </section>
  );
}

/** What it holds is drawn, and so read, only while it is open. */
export function Lazy({
  title,
  className = "detail",
  open: first = false,
  children,
}: CardProps & { className?: string; open?: boolean }): ReactNode {
  const [open, setOpen] = useState(first);
  return (
    <details className={className} open={open} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>{title}</summary>
      {open && children}
    </details>
  );
}

/** A detail behind one line. Fields in it are sent with their form even while it is shut. */
export function Aside({
  title,
  children,
  ...details
}: CardProps & { open?: boolean; hidden?: boolean }): ReactNode {
  return (
    <details className="detail" {...details}>
      <summary>{title}</summary>
      <div className="stack">{children}</div>
    </details>
  );
}

/** The start of a long list, and the button that shows `step` more of it. */
export function Capped<Row>({ rows, step, children }: CappedProps<Row>): ReactNode {
  const [shown, setShown] = useState(step);
  return (
    <>
      {children(rows.slice(0, shown))}
      <More pages={{ hasNextPage: rows.length > shown, fetchNextPage: () => setShown(shown + step) }} />
    </>
  );
}

type CappedProps<Row> = { rows: Row[]; step: number; children(shown: Row[]): ReactNode };

type Look = readonly [en: string, zh: string, tone?: Tone | "busy"];

/** A table of states, each with its words and its tone, as their badges. */
export function badges<State extends string>(table: Record<State, Look>): Record<State, ReactNode> {
  const drawn = Object.entries<Look>(table).map(([state, [en, zh, tone]]) => [
    state,
    <Badge key={state} tone={tone === "busy" ? "accent" : tone}>
      {tone === "busy" && <Spinner />}
      {language === "zh" ? zh : en}
    </Badge>,
  ]);
  return Object.fromEntries(drawn);
}
