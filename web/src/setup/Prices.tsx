import { Check } from "lucide-react";
import { use, type ReactNode } from "react";
import { CommandButton } from "../design/commands";
import { Closing } from "../design/Dialog";
import { Callout, Problem } from "../design/feedback";
import { DOLLARS, named, TextField } from "../design/fields";
import { CommandForm } from "../design/forms";
import { Fold } from "../design/lists";
import { FileButton } from "../files/FilePicker";
import { count, exactMoney } from "../i18n/format";
import { keysOf, messages } from "../i18n/messages";
import { variant } from "../wire/host";
import { useCommand } from "../wire/readings";
import type { Model, Price } from "../wire/schema";

const t = messages({
  perMillion: [
    "US dollars for a million tokens. An empty cache price is the input price.",
    "每百万 Token 的美元价格。缓存价格留空则按输入价格计算。",
  ],
  table: ["Use the price table", "使用价格表"],
  free: ["None. It runs on your own machine.", "无。它在你自己的机器上运行。"],
  assumed: (price: string) => [
    `Price unknown. Until you set one, limits count: ${price}`,
    `价格未知。在你设置之前，限额按此计算：${price}`,
  ],
  above: (n: string) => [`Above ${n} tokens`, `超过 ${n} Token 时`],
  owner: ["set by you", "由你设置"],
  import: ["imported", "来自导入"],
  built_in: ["built-in table", "内置价格表"],
  prices: ["Price table", "价格表"],
  importPrices: ["Import a LiteLLM price file", "导入 LiteLLM 价格文件"],
  dated: (day: string) => [
    `The built-in prices are from ${day}. An import overrides them, and a price that you set overrides both.`,
    `内置价格的日期为 ${day}。导入的价格优先于内置价格，你设置的价格优先于两者。`,
  ],
  imported: (n: string) => [`Prices imported: ${n}`, `已导入 ${n} 个价格`],
});

const rates: Record<Exclude<keyof Price, "tiers">, string> = messages({
  input: ["Input", "输入"],
  output: ["Output", "输出"],
  cache_read: ["Cache read", "缓存读取"],
  cache_write: ["Cache write", "缓存写入"],
  characters: ["Spoken characters", "朗读字符"],
  minute: ["One minute of audio", "每分钟音频"],
});

function inWords(price: Price): string {
  return keysOf(rates)
    .flatMap((rate) => (price[rate] == null ? [] : `${rates[rate]} ${exactMoney(price[rate])}`))
    .join(" · ");
}

export function PriceOf({ model: { price, priced_by, assumed } }: { model: Model }): ReactNode {
  return (
    <>
      {price ? inWords(price) : assumed ? t.assumed(inWords({ ...assumed, minute: null })) : t.free}
      {priced_by && <span className="muted"> ({t[priced_by]})</span>}
      {price?.tiers?.map((tier) => (
        <p key={tier.above} className="muted">
          {t.above(count(tier.above))}: {inWords(tier.price)}
        </p>
      ))}
    </>
  );
}

export function PriceForm({ name, price, priced_by }: Model): ReactNode {
  const table = <CommandButton label={t.table} command={{ set_price: { name } }} onDone={use(Closing)} />;
  return (
    <CommandForm
      beside={priced_by === "owner" && table}
      command={(entries) => {
        const given = keysOf(rates).filter((rate) => entries.text(rate));
        const micros = given.map((rate) => [rate, Math.round(entries.number(rate)! * 1e6)]);
        return { set_price: { name, price: Object.fromEntries(micros) } };
      }}
    >
      <p className="muted">{t.perMillion}</p>
      <div className="columns narrow">
        {keysOf(rates).map((rate) => (
          <TextField
            key={rate}
            {...named(rates, rate)}
            {...DOLLARS}
            required={rate === "input" || rate === "output"}
            defaultValue={price?.[rate] == null ? "" : price[rate] / 1e6}
          />
        ))}
      </div>
    </CommandForm>
  );
}

export function PriceTable({ dated }: { dated: string }): ReactNode {
  const importing = useCommand();
  const imported = variant(importing.data, "imported");
  return (
    <Fold title={t.prices}>
      <div className="padded stack">
        <p className="muted">{t.dated(dated)}</p>
        <FileButton
          label={t.importPrices}
          accept=".json"
          onText={(json) => importing.mutate({ import_prices: { json } })}
        />
        <Problem error={importing.error} />
        {imported && <Callout tone="good" icon={Check} text={t.imported(count(imported.count))} />}
      </div>
    </Fold>
  );
}
