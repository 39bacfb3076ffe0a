import { expect, onTestFinished, test, vi } from "vitest";
import { cronOf, planOf, timeOf, wallClock } from "./triggers";

test("a time is typed on the reader's clock, and is exact while it is left alone", () => {
  vi.stubEnv("TZ", "Asia/Shanghai");
  onTestFinished(() => void vi.unstubAllEnvs());
  const at = Date.UTC(2030, 0, 1, 20, 30, 45);
  expect(wallClock(at)).toBe("2030-01-02T04:30");
  expect(timeOf("2030-01-02T04:30", at)).toBe(at);
  expect(timeOf("2030-01-02T05:00", at)).toBe(Date.UTC(2030, 0, 1, 21));
  expect(timeOf("", at)).toBeNull();
});

test("a pace is a cron step only where that is even, and an empty picker makes no rule", () => {
  const pace = (every: string, unit: string): string => cronOf({ ...planOf(), way: "every", every, unit });
  expect([pace("15", "1"), pace("120", "1"), pace("45", "1"), pace("24", "60")]).toEqual([
    "*/15 * * * *",
    "0 */2 * * *",
    "@every 45m",
    "@every 1440m",
  ]);
  expect([pace("", "1"), cronOf({ ...planOf(), way: "weekly", days: [] })]).toEqual(["", ""]);
});
