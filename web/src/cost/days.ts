const DAY_MS = 86_400_000;

/** The `length` dates that end at `today`. A day on which nothing happened has no value. */
export function lastDays<Value>(
  byDay: [string, Value][],
  today: string,
  length: number,
): [string, Value | undefined][] {
  const values = new Map(byDay);
  return Array.from({ length }, (_, index) => {
    const day = new Date(Date.parse(today) - (length - 1 - index) * DAY_MS).toISOString().slice(0, 10);
    return [day, values.get(day)];
  });
}
