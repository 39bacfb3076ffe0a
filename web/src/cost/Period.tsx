import { useState, type ReactNode } from "react";
import { Picker } from "../design/fields";
import { messages } from "../i18n/messages";

const t = messages({
  period: ["Period", "时间范围"],
  days: (n: number) => [`${n} days`, `${n} 天`],
});

const PERIODS = [14, 30, 90, 365];

/** How many days a chart shows, and the control that chooses it. */
export function usePeriod(): [number, ReactNode] {
  const [chosen, setChosen] = useState("30");
  const choices = PERIODS.map((days) => [String(days), t.days(days)] as const);
  const picker = <Picker aria-label={t.period} choices={choices} value={chosen} onChange={setChosen} />;
  return [Number(chosen), picker];
}
