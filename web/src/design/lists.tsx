import { Children, useState, type ReactNode } from "react";
import { Link } from "wouter";
import { language } from "../i18n/messages";
import { Badge, Spinner, type Tone } from "./feedback";
import { Card, Fact } from "./layout";
import "./lists.css";

/** A card of items. With no item it says `empty` or, without that, is left out. */
export function List({
  title,
  about,
  actions,
  empty,
  children,
}: {
  title?: string;
  about?: ReactNode;
  actions?: ReactNode;
  empty?: string;
  children?: ReactNode;
}): ReactNode {
  const isEmpty = Children.toArray(children).length === 0;
  return (
    (empty || !isEmpty) && (
      <Card title={title} actions={actions}>
        <div className="items">
          {about && <p className="muted small">{about}</p>}
          {isEmpty ? <p className="muted">{empty}</p> : children}
        </div>
      </Card>
    )
  );
}

/** One thing in a list. `marks` stand beside its title, and `notes` under it. */
export function Item({
  title,
  href,
  marks,
  notes,
  actions,
  children,
}: {
  title: ReactNode;
  href?: string;
  marks?: ReactNode;
  notes?: ReactNode;
  actions?: ReactNode;
  children?: ReactNode;
}): ReactNode {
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
            <Fact key={label} label={label}>
              {value}
            </Fact>
          ),
      )}
    </dl>
  );
}

/** A part of a page that is seldom needed. What it holds is drawn, and so read, only while it is open. */
export function Fold({
  title,
  about,
  open: first = false,
  children,
}: {
  title: string;
  about?: string;
  open?: boolean;
  children: ReactNode;
}): ReactNode {
  const [open, setOpen] = useState(first);
  return (
    <section className="card" aria-label={title}>
      <details className="fold" open={open} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
        <summary>
          <strong>{title}</strong> <span className="muted small">{about}</span>
        </summary>
        {open && children}
      </details>
    </section>
  );
}

/** A detail behind one line. Fields in it are sent with their form even while it is shut. */
export function Aside({ title, children }: { title: ReactNode; children: ReactNode }): ReactNode {
  return (
    <details className="detail">
      <summary>{title}</summary>
      <div className="stack">{children}</div>
    </details>
  );
}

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
