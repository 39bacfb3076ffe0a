import type { ReactNode } from "react";
import { Bar, BarChart, CartesianGrid, Tooltip, XAxis, YAxis } from "recharts";

/** A bar for each day, stacked from the series in their order. A day with no value has no tooltip. */
export function DayChart<Value>({
  days,
  series,
  format,
  tip,
}: {
  days: [string, Value | undefined][];
  series: { colour: string; of(value: Value): number }[];
  format(amount: number): string;
  tip(day: string, value: Value): ReactNode;
}): ReactNode {
  const values = new Map(days);
  const axis = { axisLine: false, tickLine: false, tick: { fill: "var(--muted)", fontSize: 11 } };
  return (
    <BarChart
      responsive
      style={{ width: "100%", height: 220 }}
      data={days.map(([day, value]) => ({
        day,
        ...Object.fromEntries(series.map(({ of }, index) => [`series${index}`, value && of(value)])),
      }))}
    >
      <CartesianGrid vertical={false} stroke="var(--line)" />
      <XAxis {...axis} dataKey="day" minTickGap={24} tickFormatter={(day: string) => day.slice(5)} />
      <YAxis
        {...axis}
        width="auto"
        allowDecimals={false}
        tickFormatter={(amount: number) => format(amount)}
      />
      <Tooltip
        cursor={{ fill: "var(--sunken)" }}
        isAnimationActive={false}
        content={({ label }) => {
          const value = values.get(String(label));
          return (
            value && (
              <div className="card padded small" style={{ maxWidth: 240 }}>
                {tip(String(label), value)}
              </div>
            )
          );
        }}
      />
      {series.map(({ colour }, index) => (
        <Bar
          key={index}
          dataKey={`series${index}`}
          stackId="day"
          fill={colour}
          radius={series.length === 1 ? [3, 3, 0, 0] : 0}
          maxBarSize={36}
          isAnimationActive={false}
        />
      ))}
    </BarChart>
  );
}
