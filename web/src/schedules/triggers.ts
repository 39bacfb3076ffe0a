import { language } from "../i18n/messages";
import type { Rule, Trigger } from "../wire/schema";

export type Kind = "alarm" | "schedule" | "watch" | "webhook";
type Terms<Name extends Kind> = Extract<Trigger, Record<Name, unknown>>[Name];
/** The terms of whichever kind a source has. */
export type Held = Partial<Terms<"alarm"> & Terms<"schedule"> & Terms<"watch"> & Terms<"webhook">>;

export const kindOf = (trigger: Trigger): Kind => Object.keys(trigger)[0] as Kind;
export const termsOf = (trigger: Trigger): Held => Object.values(trigger)[0];
export const ownZone = (): string => new Intl.DateTimeFormat().resolvedOptions().timeZone;

/** What the pickers hold. Monday is day 1, and a month's last day is `L`. */
export interface Plan {
  way: "alarm" | "daily" | "weekly" | "monthly" | "every" | "cron" | "watch" | "webhook";
  time: string;
  days: number[];
  day: string;
  every: string;
  unit: string;
  cron: string;
}

export function planOf(trigger?: Trigger, rule?: Rule | null): Plan {
  const usual: Plan = {
    way: "daily",
    time: "08:00",
    days: [1, 2, 3, 4, 5],
    day: "1",
    every: "1",
    unit: "60",
    cron: "",
  };
  if (!trigger) return usual;
  const [kind, repeat] = [kindOf(trigger), rule?.repeat];
  const plan: Plan = {
    ...usual,
    way: kind === "schedule" ? "cron" : kind,
    cron: termsOf(trigger).cron ?? "",
  };
  if (!repeat) return plan;
  if ("weekly" in repeat)
    return { ...plan, ...repeat.weekly, way: repeat.weekly.days.length === 7 ? "daily" : "weekly" };
  if ("monthly" in repeat)
    return { ...plan, way: "monthly", time: repeat.monthly.time, day: String(repeat.monthly.day ?? "L") };
  const unit = repeat.every.minutes % 60 ? 1 : 60;
  return { ...plan, way: "every", every: String(repeat.every.minutes / unit), unit: String(unit) };
}

/** It is empty while a picker is. */
export function cronOf({ way, time, days, day, every, unit, cron }: Plan): string {
  const minutes = Number(every) * Number(unit);
  if (way === "every") {
    if (!(minutes >= 1 && Number.isInteger(minutes))) return "";
    // Cron's steps begin anew with each hour and each day, so only these are even.
    if (minutes < 60 && 60 % minutes === 0) return `*/${minutes} * * * *`;
    return [1, 2, 3, 4, 6, 8, 12].includes(minutes / 60) ? `0 */${minutes / 60} * * *` : `@every ${minutes}m`;
  }
  if (way === "cron") return cron.trim();
  const weekdays =
    way === "weekly"
      ? days
          .map((it) => it % 7)
          .toSorted()
          .join()
      : "*";
  const [hour, minute] = time.split(":").map(Number);
  return time && weekdays && `${minute} ${hour} ${way === "monthly" ? day : "*"} * ${weekdays}`;
}

export const weekday = (day: number): string =>
  new Date(2024, 0, day).toLocaleDateString(language, { weekday: "short" });

/** The host words a rule in English. */
export function inWords({ words, repeat }: Rule): string {
  if (language === "en" || !repeat) return words;
  if ("monthly" in repeat)
    return `每月${repeat.monthly.day ? ` ${repeat.monthly.day} 日` : "最后一天"} ${repeat.monthly.time}`;
  if ("every" in repeat)
    return repeat.every.minutes % 60
      ? `每 ${repeat.every.minutes} 分钟`
      : `每 ${repeat.every.minutes / 60} 小时`;
  const { days, time } = repeat.weekly;
  return `每${days.length === 7 ? "天" : days.join("") === "12345" ? "个工作日" : days.map(weekday).join("、")} ${time}`;
}

/** The value of a `datetime-local` input: the reader's wall clock, to the minute. */
export function wallClock(t: number | null | undefined): string {
  if (t == null) return "";
  return new Date(t - new Date(t).getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}

/** An input that was left alone keeps its exact time, with the seconds that it cannot show. */
export function timeOf(typed: string, before: number | null | undefined): number | null {
  if (typed === wallClock(before)) return before ?? null;
  return typed ? Date.parse(typed) : null;
}
