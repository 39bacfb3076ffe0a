import { CircleAlert, Info, LoaderCircle, type LucideIcon } from "lucide-react";
import { Component, lazy, Suspense, type ComponentType, type ReactNode } from "react";
import { Link } from "wouter";
import { moment } from "../i18n/format";
import { words } from "../i18n/vocabulary";
import { HostError } from "../wire/host";
import type { Remedy } from "../wire/schema";
import { RemedyAction } from "./Remedy";

export type Tone = "plain" | "accent" | "good" | "warn" | "bad";

/** One that is `busy` has a spinner. */
export function Badge({
  tone = "plain",
  children,
}: {
  tone?: Tone | "busy";
  children: ReactNode;
}): ReactNode {
  return (
    <span className="badge" data-tone={tone === "busy" ? "accent" : tone}>
      {tone === "busy" && <Spinner />}
      {children}
    </span>
  );
}

interface CalloutProps {
  tone?: Tone;
  icon?: LucideIcon;
  title?: string;
  text?: string | null;
  /** How `text` is announced. */
  role?: "status" | "alert";
  link?: [href: string, label: string];
  note?: ReactNode;
  remedy?: Remedy | null;
  action?: ReactNode;
  children?: ReactNode;
}

export function Callout({ tone = "plain", icon, action, children, ...said }: CalloutProps): ReactNode {
  const Icon = icon ?? (tone === "bad" || tone === "warn" ? CircleAlert : Info);
  return (
    <div className="callout" data-tone={tone}>
      <Icon />
      <div>
        {said.title && <strong>{said.title}</strong>}
        {said.text && (
          <p className="prose" role={said.role}>
            {said.text}
          </p>
        )}
        {children} {said.link && <Link href={said.link[0]}>{said.link[1]}</Link>}
        {said.note && <p className="muted small">{said.note}</p>}
        {said.remedy && <RemedyAction remedy={said.remedy} />}
      </div>
      {action}
    </div>
  );
}

export function Problem({ error, retry }: { error: Error | null; retry?(): void }): ReactNode {
  const remedy = error instanceof HostError ? error.remedy : null;
  const action = retry && <button onClick={retry}>{words.retry}</button>;
  return error && <Callout tone="bad" role="alert" text={error.message} remedy={remedy} action={action} />;
}

type EmptyProps = { icon: LucideIcon; title: string; hint?: string; children?: ReactNode };

/** Directly on a page it is drawn as a card. */
export function Empty({ icon: Icon, title, hint, children }: EmptyProps): ReactNode {
  return (
    <div className="empty">
      <Icon />
      <strong>{title}</strong>
      {hint && <p>{hint}</p>}
      {children}
    </div>
  );
}

export function Spinner(): ReactNode {
  return <LoaderCircle className="spin" />;
}

/** A component whose code is fetched when it is first shown. */
export function later<Props extends object>(
  load: () => Promise<{ default: ComponentType<Props> }>,
  fallback: ReactNode = <Loading />,
): ComponentType<Props> {
  const Fetched = lazy(load);
  return (props) => (
    <Suspense fallback={fallback}>
      <Fetched {...props} />
    </Suspense>
  );
}

export function Loading(): ReactNode {
  return (
    <div className="row loading">
      <Spinner />
      {words.loading}
    </div>
  );
}

interface Reading<Data> extends Pages {
  data: Data | undefined;
  error: Error | null;
  refetch(): unknown;
}

/** What a page, a card or a list holds. With a `reading`, it waits for that, and may be a function of it. */
export interface Content<Data> {
  reading?: Reading<Data>;
  children?: ReactNode | ((data: Data) => ReactNode);
}

export function drawn<Data>({ reading, children }: Content<Data>): ReactNode {
  if (reading && reading.data === undefined) return null;
  return typeof children === "function" ? children(reading!.data!) : children;
}

/** Draws an answer once it is there, and offers its next page. A failure is never drawn as an empty answer. */
export function Loaded<Data>({ reading, children }: Content<Data>): ReactNode {
  return (
    <>
      {reading && <Problem error={reading.error} retry={() => reading.refetch()} />}
      {reading && reading.data === undefined && !reading.error && <Loading />}
      {drawn({ reading, children })}
      {reading && <More pages={reading} />}
    </>
  );
}

type Pages = { hasNextPage?: boolean; isFetchingNextPage?: boolean; fetchNextPage?(): unknown };

export function More({ pages }: { pages: Pages }): ReactNode {
  return (
    pages.hasNextPage && (
      <div className="more">
        <button type="button" disabled={pages.isFetchingNextPage} onClick={() => pages.fetchNextPage?.()}>
          {words.more}
        </button>
      </div>
    )
  );
}

type MeterProps = { label: string; used: number; held?: number; of: number; tone?: Tone };

export function Meter({ label, used, held = 0, of, tone = "accent" }: MeterProps): ReactNode {
  const width = (part: number): string => `${part && Math.min(100, (100 * part) / of)}%`;
  return (
    <div
      className="meter"
      data-tone={tone}
      role="meter"
      aria-label={label}
      aria-valuenow={used}
      aria-valuemax={of}
    >
      <span style={{ width: width(used) }} />
      <span style={{ width: width(held) }} />
    </div>
  );
}

export function When({ t, as = moment }: { t: number; as?(t: number): string }): ReactNode {
  const exact = new Date(t).toISOString();
  return (
    <time className="nowrap" dateTime={exact} title={exact}>
      {as(t)}
    </time>
  );
}

export class Boundary extends Component<
  { fallback(error: Error): ReactNode; children: ReactNode },
  { error?: Error }
> {
  override state: { error?: Error } = {};

  static getDerivedStateFromError(error: Error): { error: Error } {
    return { error };
  }

  override render(): ReactNode {
    return this.state.error ? this.props.fallback(this.state.error) : this.props.children;
  }
}
