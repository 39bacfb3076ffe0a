import type { ReactNode } from "react";
import { Callout, Loaded, When } from "../design/feedback";
import { Check, Choice, TextField } from "../design/fields";
import { firing } from "../i18n/format";
import { messages } from "../i18n/messages";
import { useSnapshot } from "../wire/readings";
import type { Trigger } from "../wire/schema";
import { inWords, ownZone, termsOf, weekday, type Plan } from "./triggers";

const t = messages({
  time: ["Time of day", "时刻"],
  days: ["Days of the week", "星期"],
  day: ["Day of the month", "日期"],
  last: ["The last", "最后一天"],
  short: ["A shorter month is left out.", "没有这一天的月份会被跳过。"],
  every: ["Every", "每隔"],
  unit: ["Unit", "单位"],
  cron: ["Cron line", "Cron 表达式"],
  cronHint: [
    "Minute, hour, day, month, weekday: 0 8,20 * * MON-FRI",
    "分、时、日、月、星期：0 8,20 * * MON-FRI",
  ],
  once: ["Once", "仅一次"],
  next: (zone: string) => [`Next, in your time (${zone}):`, `接下来（按你的时区 ${zone}）：`],
});
const units = messages({ 1: ["minutes", "分钟"], 60: ["hours", "小时"] });
const DAYS = Array.from({ length: 31 }, (_, at) => String(at + 1));

export function Pickers({ plan, onChange }: { plan: Plan; onChange(plan: Plan): void }): ReactNode {
  const { way, days } = plan;
  const bound = (name: "time" | "every" | "cron"): object => ({
    value: plan[name],
    onValue: (typed: string) => onChange({ ...plan, [name]: typed }),
  });
  if (way === "cron")
    return <TextField label={t.cron} hint={t.cronHint} className="mono" {...bound("cron")} />;
  if (way === "every")
    return (
      <div className="columns narrow">
        <TextField label={t.every} type="number" min={1} {...bound("every")} />
        <Choice
          label={t.unit}
          choices={units}
          value={plan.unit}
          onChange={(unit) => onChange({ ...plan, unit })}
        />
      </div>
    );
  return (
    <>
      {way === "weekly" && (
        <div className="row wrap notes" role="group" aria-label={t.days}>
          {[1, 2, 3, 4, 5, 6, 7].map((day) => (
            <Check
              key={day}
              label={weekday(day)}
              required={days.length === 0}
              checked={days.includes(day)}
              onValue={(on) =>
                onChange({ ...plan, days: on ? [...days, day] : days.filter((it) => it !== day) })
              }
            />
          ))}
        </div>
      )}
      <div className="columns narrow">
        {way === "monthly" && (
          <Choice
            label={t.day}
            hint={Number(plan.day) > 28 ? t.short : undefined}
            choices={[...DAYS, ["L", t.last]]}
            value={plan.day}
            onChange={(day) => onChange({ ...plan, day })}
          />
        )}
        <TextField label={t.time} type="time" {...bound("time")} />
      </div>
    </>
  );
}

export function Times({ times }: { times: number[] }): ReactNode {
  return (
    <div className="row wrap notes">
      {times.map((at) => (
        <When key={at} t={at} as={firing} />
      ))}
    </div>
  );
}

/** The host works this out, with the code that fires it. */
export function Forecast({ trigger }: { trigger: Trigger }): ReactNode {
  return (
    <Loaded reading={useSnapshot({ forecast: { trigger } })}>
      {({ rule, next }) => (
        <Callout tone="accent">
          <div role="status">
            <strong>{rule ? `${inWords(rule)} · ${termsOf(trigger).time_zone}` : t.once}</strong>
            <p className="muted">{t.next(ownZone())}</p>
            <Times times={next} />
          </div>
        </Callout>
      )}
    </Loaded>
  );
}
