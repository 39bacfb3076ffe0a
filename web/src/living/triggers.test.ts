import { expect, onTestFinished, test, vi } from "vitest";
import { timeOf, wallClock } from "./triggers";

test("a time is typed on the reader's clock, and is exact while it is left alone", () => {
  vi.stubEnv("TZ", "Asia/Shanghai");
  onTestFinished(() => void vi.unstubAllEnvs());
  const at = Date.UTC(2030, 0, 1, 20, 30, 45);
  expect(wallClock(at)).toBe("2030-01-02T04:30");
  expect(timeOf("2030-01-02T04:30", at)).toBe(at);
  expect(timeOf("2030-01-02T05:00", at)).toBe(Date.UTC(2030, 0, 1, 21));
  expect(timeOf("", at)).toBeNull();
});
