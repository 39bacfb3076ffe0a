import { CircleAlert, Info, LoaderCircle, type LucideIcon } from "lucide-react";
import { Component, type ReactNode } from "react";
import { moment } from "../i18n/format";
import { words } from "../i18n/vocabulary";
import { HostError } from "../wire/host";
import { RemedyAction } from "./Remedy";

export type Tone = "plain" | "accent" | "good" | "warn" | "bad";

export function Badge({ tone = "plain", children }: { tone?: Tone; children: ReactNode }): ReactNode {
  return (
    <span className="badge" data-tone={tone}>
      {children}
    </span>
  );
}

export function Callout({
  tone = "plain",
  icon,
  action,
  children,
}: {
  tone?: Tone;
  icon?: LucideIcon;
  action?: ReactNode;
  children: ReactNode;
}): ReactNode {
  const Icon = icon ?? (tone === "bad" || tone === "warn" ? CircleAlert : Info);
  return (
    <div className="callout" data-tone={tone}>
      <Icon />
      <div>{children}</div>
      {action}
    </div>
  );
}

export function Problem({ error, retry }: { error: Error | null; retry?(): void }): ReactNode {
  return (
    error && (
      <Callout tone="bad" action={retry && <button onClick={retry}>{words.retry}</button>}>
        <p role="alert" className="prose">
          {error.message}
        </p>
        {error instanceof HostError && <RemedyAction remedy={error.remedy} />}
      </Callout>
    )
  );
}

export function Empty({
  icon: Icon,
  title,
  hint,
  card,
  children,
}: {
  icon: LucideIcon;
  title: string;
  hint?: string;
  card?: boolean;
  children?: ReactNode;
}): ReactNode {
  return (
    <div className={card ? "card empty" : "empty"}>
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

export function Loading(): ReactNode {
  return (
    <div className="row loading">
      <Spinner />
      {words.loading}
    </div>
  );
}

interface Reading<Data> {
  data: Data | undefined;
  error: Error | null;
  refetch(): unknown;
}

/** Draws an answer once it is there. A failure is never drawn as an empty answer. */
export function Loaded<Data>({
  reading,
  children,
}: {
  reading: Reading<Data>;
  children(data: Data): ReactNode;
}): ReactNode {
  return (
    <>
      <Problem error={reading.error} retry={() => reading.refetch()} />
      {reading.data === undefined ? !reading.error && <Loading /> : children(reading.data)}
    </>
  );
}

type Pages = { hasNextPage: boolean; isFetchingNextPage?: boolean; fetchNextPage(): unknown };

export function More({ pages }: { pages: Pages }): ReactNode {
  return (
    pages.hasNextPage && (
      <div className="more">
        <button type="button" disabled={pages.isFetchingNextPage} onClick={() => pages.fetchNextPage()}>
          {words.more}
        </button>
      </div>
    )
  );
}

export function Meter({
  label,
  used,
  held = 0,
  of,
  tone = "accent",
}: {
  label: string;
  used: number;
  held?: number;
  of: number;
  tone?: Tone;
}): ReactNode {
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
