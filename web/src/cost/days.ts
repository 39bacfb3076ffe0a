import type { Cost } from "../wire/schema";

const DAY_MS = 86_400_000;

/** The `length` dates that end at `today`. A day with no call has no cost. */
export function lastDays(
  byDay: [string, Cost][],
  today: string,
  length: number,
): [string, Cost | undefined][] {
  const costs = new Map(byDay);
  return Array.from({ length }, (_, index) => {
    const day = new Date(Date.parse(today) - (length - 1 - index) * DAY_MS).toISOString().slice(0, 10);
    return [day, costs.get(day)];
  });
}
