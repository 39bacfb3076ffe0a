import { Children, Fragment, useState, type ReactNode } from "react";
import { Link } from "wouter";
import { language } from "../i18n/messages";
import { Badge, drawn, Loaded, More, type Tone } from "./feedback";
import { Card, type Framed } from "./layout";
import "./lists.css";

interface Listed<Data> extends Framed<Data> {
  about?: ReactNode;
  empty?: ReactNode;
}

/** Things one below another. With none it shows `empty`. */
export function Items<Data>({ about, empty, ...content }: Listed<Data>): ReactNode {
  const rows = drawn(content);
  const none = typeof empty === "string" ? <p className="muted">{empty}</p> : empty;
  return (
    <Loaded reading={content.reading}>
      <div className="items">
        {about && <p className="muted small">{about}</p>}
        {Children.toArray(rows).length ? rows : none}
      </div>
    </Loaded>
  );
}

/** A card of items. With no item and nothing to say of that, it is left out. */
export function List<Data>({ title, actions, ...items }: Listed<Data>): ReactNode {
  if (!items.empty && !items.reading?.error && Children.toArray(drawn(items)).length === 0) return null;
  return (
    <Card title={title} actions={actions}>
      <Items {...items} />
    </Card>
  );
}

type Titled = { title: ReactNode; children?: ReactNode };

export interface ItemProps extends Titled {
  href?: string;
  /** They stand beside its title. */
  marks?: ReactNode;
  /** They stand under its title. */
  notes?: ReactNode;
  actions?: ReactNode;
  /** It is a card of its own, and in no list. */
  card?: boolean;
}

/** One thing, with what can be done to it. */
export function Item({ title, href, marks, notes, actions, card, children, ...rest }: ItemProps): ReactNode {
  const [Title, role] = card ? (["h2", "region"] as const) : (["strong", "group"] as const);
  const name = typeof title === "string" && { role, "aria-label": title };
  return (
    <div className={card ? "card padded stack" : "stack tight"} {...name} {...rest}>
      <div className="row wrap">
        <div className="lead">
          <div className="row wrap">
            <Title className="prose">{href ? <Link href={href}>{title}</Link> : title}</Title>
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

type Folded = Titled & { open?: boolean; hidden?: boolean; className?: string };

/** A part of a page that is seldom needed. */
export function Fold({
  title,
  about,
  open,
  children,
}: Folded & { title: string; about?: string }): ReactNode {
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
export function Lazy({ title, className = "detail", open: first = false, children }: Folded): ReactNode {
  const [open, setOpen] = useState(first);
  return (
    <details className={className} open={open} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>{title}</summary>
      {open && children}
    </details>
  );
}

/** A detail behind one line. Fields in it are sent with their form even while it is shut. */
export function Aside({ title, children, ...details }: Folded): ReactNode {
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
  const all = Object.entries<Look>(table).map(([state, [en, zh, tone]]) => [
    state,
    <Badge key={state} tone={tone}>
      {language === "zh" ? zh : en}
    </Badge>,
  ]);
  return Object.fromEntries(all);
}
