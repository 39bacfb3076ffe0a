import type { Cost } from "../wire/schema";
import { language } from "./messages";
import { words } from "./vocabulary";

type Maybe = number | null | undefined;

const whole = new Intl.NumberFormat(language);
const short = new Intl.NumberFormat(language, { notation: "compact", maximumFractionDigits: 1 });
const clock = new Intl.DateTimeFormat(language, { timeStyle: "medium", hourCycle: "h23" });
const calendar = new Intl.DateTimeFormat(language, {
  dateStyle: "medium",
  timeStyle: "short",
  hourCycle: "h23",
});
const WITH_WEEKDAY = {
  weekday: "short",
  month: "short",
  day: "numeric",
  hour: "2-digit",
  minute: "2-digit",
  hourCycle: "h23",
} as const;

export function count(n: Maybe): string {
  return n == null ? words.unknown : whole.format(n);
}

export function roughly(n: number): string {
  return (n < 100_000 ? whole : short).format(n);
}

/** Small sums keep enough digits not to look like nothing. */
export function money(micros: Maybe): string {
  if (micros == null) return words.unknown;
  const digits = micros > 0 && micros < 100 ? 6 : micros < 1e6 && micros % 10_000 !== 0 ? 4 : 2;
  return `$${(micros / 1e6).toFixed(digits)}`;
}

/** A price, with its cents and every further digit that it has. */
export function exactMoney(micros: number): string {
  return `$${(micros / 1e6).toFixed(6).replace(/0{1,4}$/, "")}`;
}

/** A total is unknown if no call had a price, a lower bound if only some had, and says if any was estimated. */
export function spent(cost: Cost): string {
  if (cost.unpriced > 0 && cost.unpriced >= cost.calls) return words.unknown;
  return `${cost.unpriced ? "≥ " : ""}${money(cost.spent)}${cost.estimated ? ` (${words.estimate})` : ""}`;
}

export function size(bytes: number): string {
  const power = Math.min(3, Math.floor(Math.log10(bytes || 1) / 3));
  return `${short.format(bytes / 1000 ** power)} ${["B", "kB", "MB", "GB"][power]}`;
}

export function caveats(cost: Cost): string {
  return [cost.unpriced && words.unpriced(cost.unpriced), cost.estimated && words.estimated(cost.estimated)]
    .filter(Boolean)
    .join(" · ");
}

export function cacheRate(cost: Cost): string {
  return cost.cached == null || cost.cache_input === 0
    ? words.unknown
    : `${Math.round((100 * cost.cached) / cost.cache_input)}%`;
}

/** A measured span: in µs under 10 ms, and in ms from there on. */
export function duration(us: Maybe): string {
  if (us == null) return words.unknown;
  return us < 10_000 ? `${whole.format(Math.round(us))} µs` : `${whole.format(Math.round(us / 1000))} ms`;
}

/** The time between two readings of the wall clock, such as the age of a run. */
export function elapsed(ms: number): string {
  const seconds = Math.floor(ms / 1000);
  if (seconds < 60) return `${(Math.max(ms, 0) / 1000).toFixed(ms < 1000 ? 2 : 1)} s`;
  const minutes = Math.floor(seconds / 60);
  return minutes < 60
    ? `${minutes} min ${seconds % 60} s`
    : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

/** The time of day for today, and the date too for any other day. */
export function moment(t: number): string {
  return (new Date(t).toDateString() === new Date().toDateString() ? clock : calendar).format(t);
}

/** A time to come, with its weekday, and with its year unless that is this one. */
export function firing(t: number): string {
  const year = new Date(t).getFullYear() === new Date().getFullYear() ? undefined : "numeric";
  return new Date(t).toLocaleString(language, { ...WITH_WEEKDAY, year });
}

export function shortened(text: string, most: number): string {
  return [...text].length > most ? `${[...text].slice(0, most).join("")}…` : text;
}

export function shortId(id: string): string {
  return id.replace(/^([a-z]+_).{4,}(.{6})$/, "$1…$2");
}

export function shortOid(oid: string): string {
  return oid.slice(0, 8);
}

/** The first line of a message that is only an image names that image. */
export function titled(line: string): string {
  return line.startsWith("[image cas:") ? words.image : line;
}
