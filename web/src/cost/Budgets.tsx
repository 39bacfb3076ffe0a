import type { ReactNode } from "react";
import { Link } from "wouter";
import { idOf } from "../design/cures";
import { LinkedDialog } from "../design/Dialog";
import { Editing } from "../design/Editing";
import { Loaded, Meter } from "../design/feedback";
import { Check, DOLLARS, TextField } from "../design/fields";
import { CommandForm, Entries } from "../design/forms";
import { Panel } from "../design/layout";
import { Aside, smallPrint } from "../design/lists";
import { moment, money, roughly } from "../i18n/format";
import { messages } from "../i18n/messages";
import { words } from "../i18n/vocabulary";
import { sameScope, ScopeName, scopeOf } from "../limits/scopes";
import { NONE } from "../setup/shape";
import { settingDescription, settingTitle } from "../setup/titles";
import { useAddress } from "../shell/address";
import { useReading } from "../wire/readings";
import type { Budget, Scope, Unit } from "../wire/schema";

const t = messages({
  unlimited: ["no limit", "不限"],
  background: ["in the background", "后台运行"],
  guests: ["for guests", "访客"],
  change: ["Change the limit", "修改限额"],
  others: ["Limits on tokens, calls and work at once", "Token、调用次数和并发的限额"],
  limit: ["Limit", "限额"],
  dollars: ["Limit, in dollars", "限额（美元）"],
  reset: ["Go back to the default", "恢复默认值"],
  missing: ["There is no such limit.", "没有这项限额。"],
  resets: (at: string) => [`Starts again at ${at}`, `将于 ${at} 重置`],
  reserved: (amount: string) => [`${amount} reserved`, `已预留 ${amount}`],
  assumed: (amount: string) => [`Includes ${amount} at an assumed price`, `含按假定价格计算的 ${amount}`],
  perhaps: ["May include estimated calls", "可能含估算的调用"],
});

const units: Record<Unit, string> = messages({
  usd_micros: ["Money", "金额"],
  tokens: ["Tokens", "Token"],
  calls: ["Model calls", "模型调用"],
  operations: ["Operations in flight", "进行中的操作"],
  runs: ["Active runs", "进行中的运行"],
});

const WARNING = 0.8;
const SHARES = ["background", "guests"] as const;

/** `children` stand at the end of its notes. */
export function BudgetMeter({ budget, children }: { budget: Budget; children?: ReactNode }): ReactNode {
  const { scope, key, unit, limit, used, reserved } = budget;
  const amount = unit === "usd_micros" ? money : roughly;
  const { assumed, estimated } = useReading("status").data?.today ?? {};
  const share = SHARES.find((name) => key.startsWith(`budget.${name}.`));
  const isWhole = scope === "home" && !share;
  const isGuessed = used > 0 && (unit === "usd_micros" || unit === "tokens");
  return (
    <section className="stack tight" aria-label={key}>
      <div className="row wrap">
        <strong className="nowrap">{units[unit]}</strong>
        <span className="grow muted nowrap">
          {share ? t[share] : scope !== "home" && <ScopeName scope={scope} />}
        </span>
        <span>
          {amount(used)} <span className="muted">/ {limit == null ? t.unlimited : amount(limit)}</span>
        </span>
      </div>
      <Meter
        label={units[unit]}
        used={limit == null ? 0 : used}
        held={limit == null ? 0 : reserved}
        of={limit ?? 1}
        tone={limit == null || used < limit * WARNING ? "accent" : used < limit ? "warn" : "bad"}
      />
      {smallPrint(
        reserved > 0 && t.reserved(amount(reserved)),
        unit === "usd_micros" && isWhole && assumed && t.assumed(money(assumed)),
        isGuessed && estimated && (isWhole ? words.estimated(estimated) : t.perhaps),
        children,
      )}
    </section>
  );
}

/** Today's spending against each limit. `?budget=KEY&scope=` opens the form of any limit, listed here or not. */
export function Budgets(): ReactNode {
  const address = useAddress();
  const key = address.get("budget") ?? "";
  const scope = scopeOf(address.get("scope") ?? "");
  const meters = (budgets: Budget[]): ReactNode => (
    <div className="columns medium">
      {budgets.map((budget) => (
        <BudgetMeter key={`${idOf(budget.scope)} ${budget.key}`} budget={budget}>
          <Link href={address.with({ budget: budget.key, scope: idOf(budget.scope) })}>{t.change}</Link>
        </BudgetMeter>
      ))}
    </div>
  );
  const isFirst = ({ unit, used, limit }: Budget): boolean =>
    unit === "usd_micros" || (limit != null && used >= limit * WARNING);
  const reading = useReading("budgets");
  const { limits = [], resets } = reading.data ?? {};
  return (
    <Panel title={words.today} actions={resets && smallPrint(t.resets(moment(resets)))} reading={reading}>
      {meters(limits.filter(isFirst))}
      <Aside title={t.others}>{meters(limits.filter((budget) => !isFirst(budget)))}</Aside>
      <LinkedDialog by={["budget", "scope"]} title={t.change}>
        <Editing thing={{ setting: { key, scope } }}>
          <LimitForm name={key} scope={scope} limits={limits} />
        </Editing>
      </LinkedDialog>
    </Panel>
  );
}

function LimitForm({
  name: key,
  scope,
  limits,
}: {
  name: string;
  scope: Scope;
  limits: Budget[];
}): ReactNode {
  const reading = useReading({ settings: { scope } });
  const setting = reading.data?.settings.find((it) => it.key === key);
  if (!setting) return <Loaded reading={reading}>{t.missing}</Loaded>;
  const dollars = key.endsWith("usd");
  // A share that is not set is held below its default by the day's limit, so the form begins with what binds.
  const binding = limits.find((budget) => budget.key === key && sameScope(budget.scope, scope))?.limit;
  const value = binding == null ? (setting.value as number | null) : binding / (dollars ? 1e6 : 1);
  const typed = (entries: Entries): unknown =>
    entries.ticked("reset") ? null : (entries.number("limit") ?? NONE);
  return (
    <CommandForm command={(entries) => ({ set_setting: { key, scope, value: typed(entries) } })}>
      <strong>
        {settingTitle(setting)} · <ScopeName scope={scope} />
      </strong>
      <TextField
        label={dollars ? t.dollars : t.limit}
        hint={settingDescription(setting)}
        name="limit"
        {...DOLLARS}
        step={dollars ? "any" : 1}
        placeholder={t.unlimited}
        defaultValue={value ?? ""}
        autoFocus
      />
      {sameScope(setting.origin, scope) && <Check name="reset" label={t.reset} />}
    </CommandForm>
  );
}
