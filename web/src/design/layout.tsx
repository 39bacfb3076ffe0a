import type { ComponentProps, CSSProperties, Key, ReactNode } from "react";
import { Link } from "wouter";
import { Loaded, type Content } from "./feedback";

export function Page<Data>({
  title,
  about,
  actions,
  ...content
}: Framed<Data> & { about?: ReactNode }): ReactNode {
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
      <Loaded {...content} />
    </div>
  );
}

export interface Framed<Data> extends Content<Data> {
  title?: ReactNode;
  actions?: ReactNode;
}

export function Card<Data>({ title, actions, ...content }: Framed<Data>): ReactNode {
  const isText = typeof title === "string";
  return (
    <section className="card" aria-label={isText ? title : undefined}>
      {title && (
        <header className={isText ? "row wrap" : "row"}>
          <h2 className={isText ? "grow" : "grow clip"}>{title}</h2>
          {actions}
        </header>
      )}
      <Loaded {...content} />
    </section>
  );
}

/** A card of running text and fields. */
export function Panel<Data>({ title, actions, ...content }: Framed<Data>): ReactNode {
  return (
    <Card title={title} actions={actions}>
      <div className="padded stack">
        <Loaded {...content} />
      </div>
    </Card>
  );
}

type Figure = [label: string, value: ReactNode, note?: ReactNode];

export function Stats({ rows, className = "card" }: { rows: Figure[]; className?: string }): ReactNode {
  return (
    <dl className={`${className} stats`}>
      {rows.map(([label, value, note]) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd>{value}</dd>
          {note && <dd>{note}</dd>}
        </div>
      ))}
    </dl>
  );
}

export type Tab = { label: ReactNode; href: string; current: boolean };

export function Tabs({ tabs, ...nav }: { tabs: Tab[] } & ComponentProps<"nav">): ReactNode {
  return (
    <nav className="tabs" {...nav}>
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

type TableProps<Row> = { rows: Row[]; id?(row: Row): Key; columns: Column<Row>[]; tabIndex?: number };

export function Table<Row>({ rows, id, columns, tabIndex }: TableProps<Row>): ReactNode {
  return (
    <div className="table" tabIndex={tabIndex}>
      <table>
        <thead>
          <tr>
            {columns.map(({ title, kind }, at) => (
              <th key={at} className={kind}>
                {title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, line) => (
            <tr key={id?.(row) ?? line}>
              {columns.map(({ kind, cell }, at) => (
                <td key={at} className={kind}>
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
