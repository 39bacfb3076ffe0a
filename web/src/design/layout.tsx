import type { CSSProperties, ReactNode } from "react";
import { Link } from "wouter";

export function Page({
  title,
  about,
  actions,
  children,
}: CardProps & { title: string; about?: ReactNode }): ReactNode {
  return (
    <div className="page">
      <title>{`${title} · Abide`}</title>
      <header className="row wrap">
        <div className="lead">
          <h1>{title}</h1>
          {about && <div className="muted">{about}</div>}
        </div>
        {actions}
      </header>
      {children}
    </div>
  );
}

export interface CardProps {
  title?: ReactNode;
  actions?: ReactNode;
  children?: ReactNode;
}

export function Card({ title, actions, children }: CardProps): ReactNode {
  const isText = typeof title === "string";
  return (
    <section className="card" aria-label={isText ? title : undefined}>
      {title && (
        <header className={isText ? "row wrap" : "row"}>
          <h2 className={isText ? "grow" : "grow clip"}>{title}</h2>
          {actions}
        </header>
      )}
      {children}
    </section>
  );
}

/** A card of running text and fields. */
export function Panel({ children, ...card }: CardProps): ReactNode {
  return (
    <Card {...card}>
      <div className="padded stack">{children}</div>
    </Card>
  );
}

export function Stats({ children }: { children: ReactNode }): ReactNode {
  return <dl className="card stats">{children}</dl>;
}

export function Stat({
  label,
  value,
  note,
}: {
  label: string;
  value: ReactNode;
  note?: ReactNode;
}): ReactNode {
  return (
    <div>
      <dt>{label}</dt>
      <dd>{value}</dd>
      {note && <dd>{note}</dd>}
    </div>
  );
}

export function Tabs({ tabs }: { tabs: { label: string; href: string; current: boolean }[] }): ReactNode {
  return (
    <nav className="tabs">
      {tabs.map(({ label, href, current }) => (
        <Link key={href} href={href} aria-current={current ? "page" : undefined}>
          {label}
        </Link>
      ))}
    </nav>
  );
}

const MAX_INDENT = 6;

/** Sets `--indent` for a row of a tree. */
export function indented(depth: number): CSSProperties {
  return { "--indent": `${Math.min(depth, MAX_INDENT) * 18}px` } as CSSProperties;
}

export interface Column<Row> {
  title: string;
  cell(row: Row): ReactNode;
  /** `main` takes the spare width, `end` aligns as a number does, and `extra` is left out on a phone. */
  kind?: "main" | "end" | "extra" | "end extra";
}

export function Table<Row>({
  rows,
  id,
  columns,
}: {
  rows: Row[];
  id(row: Row): string | number;
  columns: Column<Row>[];
}): ReactNode {
  return (
    <div className="table">
      <table>
        <thead>
          <tr>
            {columns.map(({ title, kind }) => (
              <th key={title} className={kind}>
                {title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={id(row)}>
              {columns.map(({ title, kind, cell }) => (
                <td key={title} className={kind}>
                  {cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
