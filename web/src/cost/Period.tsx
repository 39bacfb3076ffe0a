import type { ReactNode } from "react";
import { messages } from "../i18n/messages";
import { useAddress } from "../shell/address";

const t = messages({
  period: ["Period", "时间范围"],
  days: [(n: number) => `${n} days`, (n: number) => `${n} 天`],
});

const PERIODS = [14, 30, 90, 365];

/** How many days a chart shows. */
export function usePeriod(): number {
  const chosen = useAddress().get("days");
  return PERIODS.find((days) => String(days) === chosen) ?? 30;
}

export function PeriodChoice(): ReactNode {
  const address = useAddress();
  return (
    <select
      aria-label={t.period}
      value={usePeriod()}
      onChange={({ target }) => address.replace({ days: target.value })}
    >
      {PERIODS.map((days) => (
        <option key={days} value={days}>
          {t.days(days)}
        </option>
      ))}
    </select>
  );
}
