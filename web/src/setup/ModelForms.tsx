import { useState, type ReactNode } from "react";
import { CommandButton, CommandForm, Field, Options } from "../design/forms";
import { keysOf, messages } from "../i18n/messages";
import { words } from "../i18n/vocabulary";
import type { Api, Model, ModelPreset, Price, ToolStyle } from "../wire/schema";

const t = messages({
  provider: ["Provider", "提供商"],
  other: ["Another server", "其他服务器"],
  url: ["Address", "地址"],
  id: ["Model id", "模型 ID"],
  key: ["API key", "API 密钥"],
  keyHint: ["It is stored as a secret.", "将作为密钥加密存储。"],
  keepKey: ["Leave it empty to keep the stored key.", "留空则保留已存储的密钥。"],
  advanced: ["More options", "更多选项"],
  tools: ["Tool calls", "工具调用"],
  native: ["Native", "原生"],
  json: ["As constrained JSON", "受约束的 JSON"],
  context: ["Context, in tokens", "上下文长度（Token）"],
  cap: ["Output cap, in tokens", "输出上限（Token）"],
  perMillion: [
    "US dollars for a million tokens. An empty cache price is the input price.",
    "每百万 Token 的美元价格。缓存价格留空则按输入价格计算。",
  ],
  table: ["Use the price table", "使用价格表"],
});

export const priceNames: Record<keyof Price, string> = messages({
  input: ["Input", "输入"],
  output: ["Output", "输出"],
  cache_read: ["Cache read", "缓存读取"],
  cache_write: ["Cache write", "缓存写入"],
});

const apis: Record<Api, string> = {
  "openai-chat": "OpenAI Chat Completions",
  "openai-responses": "OpenAI Responses",
  anthropic: "Anthropic Messages",
};

/** Adds a model from a preset, or changes `model`. */
export function ModelForm({
  presets,
  model,
  onDone,
}: {
  presets: ModelPreset[];
  model?: Model;
  onDone(): void;
}): ReactNode {
  const [preset, setPreset] = useState(model ? undefined : presets[0]);
  const start = model?.endpoint ?? preset;
  return (
    <CommandForm
      onDone={onDone}
      command={(entries) => ({
        set_model: {
          preset: preset?.name,
          name: entries.optional("name"),
          api: entries.text("api") as Api,
          url: entries.optional("url"),
          model: entries.text("model"),
          key: entries.optional("key"),
          secret: entries.optional("key") ? null : model?.secret,
          tools: entries.text("tools") as ToolStyle,
          // The host knows which models see, but the owner's word on this one stands.
          vision: entries.text("model") === model?.endpoint.model ? model.endpoint.vision : null,
          context_tokens: entries.number("context"),
          max_output: entries.number("cap"),
        },
      })}
    >
      {!model && (
        <Field label={t.provider}>
          <select
            value={preset?.name ?? ""}
            onChange={({ target }) => setPreset(presets.find(({ name }) => name === target.value))}
          >
            <Options
              labels={{ ...Object.fromEntries(presets.map(({ name, title }) => [name, title])), "": t.other }}
            />
          </select>
        </Field>
      )}
      <div className="stack" key={preset?.name}>
        <Field label={t.url}>
          <input
            name="url"
            type="url"
            required={!model}
            defaultValue={start?.url ?? ""}
            placeholder="http://localhost:8000/v1"
          />
        </Field>
        <div className="columns narrow">
          <Field label={t.id}>
            <input name="model" required autoCapitalize="off" defaultValue={start?.model ?? ""} />
          </Field>
          <Field label="API">
            <select name="api" defaultValue={start?.api}>
              <Options labels={apis} />
            </select>
          </Field>
        </div>
        <Field label={t.key} hint={model?.secret ? t.keepKey : t.keyHint} optional={!preset?.needs_key}>
          <input name="key" type="password" autoComplete="off" required={preset?.needs_key} />
        </Field>
      </div>
      <details>
        <summary className="muted">{t.advanced}</summary>
        <div className="columns narrow" style={{ marginTop: 12 }}>
          <Field label={words.name} optional={!model}>
            <input name="name" defaultValue={model?.name} readOnly={!!model} />
          </Field>
          <Field label={t.tools}>
            <select name="tools" defaultValue={model?.endpoint.tools}>
              <Options labels={{ native: t.native, json: t.json }} />
            </select>
          </Field>
          <Field label={t.context} optional>
            <input
              name="context"
              type="number"
              min={1}
              max={2 ** 31}
              defaultValue={model?.endpoint.context_tokens}
            />
          </Field>
          <Field label={t.cap} optional>
            <input name="cap" type="number" min={1} max={2 ** 31} defaultValue={model?.endpoint.max_output} />
          </Field>
        </div>
      </details>
    </CommandForm>
  );
}

export function PriceForm({
  model: { name, price, priced_by },
  onDone,
}: {
  model: Model;
  onDone(): void;
}): ReactNode {
  return (
    <CommandForm
      onDone={onDone}
      command={(entries) => {
        const micros = (field: keyof Price): number | null =>
          entries.text(field) ? Math.round(Number(entries.text(field)) * 1e6) : null;
        return {
          set_price: {
            name,
            price: {
              input: micros("input")!,
              output: micros("output")!,
              cache_read: micros("cache_read"),
              cache_write: micros("cache_write"),
            },
          },
        };
      }}
    >
      <p className="muted">{t.perMillion}</p>
      <div className="columns narrow">
        {keysOf(priceNames).map((field) => (
          <Field key={field} label={priceNames[field]}>
            <input
              name={field}
              type="number"
              min={0}
              max={1e6}
              step="any"
              required={!field.startsWith("cache")}
              defaultValue={price?.[field] == null ? "" : price[field] / 1e6}
            />
          </Field>
        ))}
      </div>
      {priced_by === "owner" && (
        <div>
          <CommandButton command={{ set_price: { name } }} onDone={onDone}>
            {t.table}
          </CommandButton>
        </div>
      )}
    </CommandForm>
  );
}
