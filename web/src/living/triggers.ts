import { AlarmClock, CalendarClock, FolderSearch, Webhook, type LucideIcon } from "lucide-react";
import { messages } from "../i18n/messages";
import type { Trigger } from "../wire/schema";

export const kinds = messages({
  schedule: ["Schedule", "定时任务"],
  alarm: ["Alarm", "闹钟"],
  watch: ["File watch", "文件监视"],
  webhook: ["Webhook", "Webhook"],
});

export type Kind = keyof typeof kinds;

export const icons: Record<Kind, LucideIcon> = {
  schedule: CalendarClock,
  alarm: AlarmClock,
  watch: FolderSearch,
  webhook: Webhook,
};

export function kindOf(trigger: Trigger): Kind {
  return Object.keys(trigger)[0] as Kind;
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
