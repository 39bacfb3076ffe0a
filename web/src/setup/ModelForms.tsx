import { useId, useState, type ReactNode } from "react";
import { Callout } from "../design/feedback";
import { Choice, Field, named, Suggestions, TextField } from "../design/fields";
import { CommandForm, type Entries } from "../design/forms";
import { Aside } from "../design/lists";
import { messages } from "../i18n/messages";
import { words } from "../i18n/vocabulary";
import { JsonInput } from "../schema/SchemaForm";
import { tell, variant } from "../wire/host";
import { useDerived } from "../wire/readings";
import { unlessTaken } from "../wire/revisions";
import type { Api, Model, ModelPreset, NewModel, RunId, ToolStyle } from "../wire/schema";
import { KeyStays, originOf } from "./KeyStays";
import { SignIn, useSignedIn } from "./SignIn";
import "./setup.css";

const t = messages({
  id: ["Model id", "模型 ID"],
  key: ["API key", "API 密钥"],
  keyHint: ["It is stored as a secret.", "将作为密钥加密存储。"],
  keepKey: ["Leave it empty to keep the stored key.", "留空则保留已存储的密钥。"],
  temperature: ["Temperature", "温度"],
  extraHint: ["A JSON object that is added to each request.", "一个 JSON 对象，会加入每次请求。"],
  context: ["Context, in tokens", "上下文长度（Token）"],
  cap: ["Output cap, in tokens", "输出上限（Token）"],
  provider: ["Provider", "提供商"],
  other: ["Another server", "其他服务器"],
  local: ["Download one to this machine", "下载到本机运行"],
  localName: ["Model to download", "要下载的模型"],
  localHint: [
    "Leave it empty for the best that this machine can hold. It becomes the model in use.",
    "留空则选择本机能容纳的最佳模型。下载后会成为正在使用的模型。",
  ],
  served: ["The server's models", "服务器上的模型"],
  servedHint: ["Pick one, or type an id below.", "从中选择，或在下方输入 ID。"],
  pick: (n: number) => [`Choose one of ${n}`, `从 ${n} 个中选择`],
  unasked: ["They are listed once it has an address and a key", "填好地址和密钥后即会列出"],
  unlisted: ["It lists none. Type the id below.", "没有列出模型，请在下方输入 ID。"],
  signedIn: ["You are signed in, so no key is needed.", "已登录，无需密钥。"],
  signsIn: ["This provider takes a sign-in in place of a key.", "此提供商可以用登录代替密钥。"],
  tools: ["Tool calls", "工具调用"],
  extra: ["Extra request fields", "额外的请求字段"],
});

export const toolStyles: Record<ToolStyle, string> = messages({
  native: ["Native", "原生"],
  json: ["As constrained JSON", "受约束的 JSON"],
});

const apis: Record<Api, string> = {
  "openai-chat": "OpenAI Chat Completions",
  "openai-responses": "OpenAI Responses",
  anthropic: "Anthropic Messages",
};

const COUNT = { optional: true, type: "number", min: 1, max: 2 ** 31 };
const WARMTH = { optional: true, type: "number", min: 0, max: 2, step: "any" };

/** A key stays with the origin that it was given for. */
function secretAt(url: string | null, model?: Model): string | null | undefined {
  return originOf(url) === originOf(model?.endpoint.url) ? model?.secret : null;
}

function modelIn(entries: Entries, preset?: ModelPreset, model?: Model): NewModel {
  const old = model?.endpoint;
  const [api, url, id] = [entries.text("api") as Api, entries.optional("url"), entries.text("model")];
  const key = entries.optional("key");
  const options = {
    name: entries.optional("name"),
    tools: entries.text("tools") as ToolStyle,
    context_tokens: entries.number("context"),
    max_output: entries.number("cap"),
    extra: {
      // A null removes what the form no longer has.
      ...Object.fromEntries(Object.keys(old?.extra ?? {}).map((name) => [name, null])),
      ...JSON.parse(entries.text("extra") || "{}"),
      ...(entries.text("temperature") && { temperature: entries.number("temperature") }),
    },
  };
  // Only so can a model of the local engine be changed, since it has no address.
  const same = old && !key && api === old.api && url === (old.url ?? null) && id === old.model;
  const resets = url && !(options.context_tokens && options.max_output);
  if (same && !resets) return options;
  // The host knows which models see, but the owner's word on this one stands.
  const vision = id === old?.model ? old.vision : null;
  return {
    ...options,
    preset: preset?.name ?? (url === old?.url ? old?.preset : null),
    api,
    url,
    model: id,
    key,
    secret: key ? null : secretAt(url, model),
    vision,
  };
}

/** What came of the form: a model of that name, or a run that downloads one. */
export type Added = { name?: string; pull?: RunId };

type Adding = { onDone?(added: Added): void };

export function AddModel({ presets, onDone }: { presets: ModelPreset[] } & Adding): ReactNode {
  const [chosen, setChosen] = useState(presets[0]?.name ?? "");
  const choices = {
    ...Object.fromEntries(presets.map(({ name, title }) => [name, title])),
    "": t.other,
    "-": t.local,
  };
  return (
    <>
      <Choice label={t.provider} choices={choices} value={chosen} onChange={setChosen} />
      {chosen === "-" ? (
        <CommandForm
          submit={words.download}
          command={(entries) => ({ pull_model: { model: entries.optional("model") } })}
          onDone={(answer) => onDone?.({ pull: variant(answer, "started")?.run })}
        >
          <TextField label={t.localName} hint={t.localHint} optional name="model" />
        </CommandForm>
      ) : (
        // A key that was typed for one provider must not go to another.
        <ModelForm key={chosen} preset={presets.find(({ name }) => name === chosen)} onDone={onDone} />
      )}
    </>
  );
}

/** Adds a model from a preset or from none, or changes `model`. */
export function ModelForm({
  preset,
  model,
  onDone,
}: { preset?: ModelPreset; model?: Model } & Adding): ReactNode {
  const start = model?.endpoint ?? preset;
  const [url, setUrl] = useState(start?.url ?? "");
  // The server is asked only once a field has been left, and never at half an address.
  const [server, setServer] = useState({ url, key: "", api: start?.api ?? "openai-chat" });
  const signedIn = useSignedIn({ vendor: preset?.name ?? "" });
  const kept = secretAt(url || null, model);
  const lacksKey = !server.key && !signedIn && (preset?.needs_key || preset?.signs_in);
  const asked =
    model && !server.key && server.url === model.endpoint.url
      ? { name: model.name }
      : { preset: preset?.name, ...server };
  const { temperature, ...extra } = model?.endpoint.extra ?? {};
  const nameIn = (entries: Entries): string => entries.optional("name") ?? entries.text("model");
  return (
    <>
      {preset?.signs_in && (
        <Callout
          tone={signedIn ? "good" : "plain"}
          text={signedIn ? t.signedIn : t.signsIn}
          action={<SignIn to={{ vendor: preset.name }} url={url} />}
        />
      )}
      <CommandForm
        onDone={(_, entries) => onDone?.({ name: nameIn(entries) })}
        command={(entries) => {
          const command = { set_model: modelIn(entries, preset, model) };
          return model ? command : unlessTaken({ model: nameIn(entries) }, command);
        }}
      >
        <TextField
          label={words.address}
          name="url"
          type="url"
          required={!model}
          value={url}
          placeholder="http://localhost:8000/v1"
          onValue={setUrl}
          onBlur={() => setServer({ ...server, url })}
        />
        {model?.secret && <KeyStays from={model.endpoint.url} to={url} />}
        <TextField
          label={t.key}
          hint={kept ? t.keepKey : t.keyHint}
          optional={!preset?.needs_key || !!signedIn}
          name="key"
          type="password"
          autoComplete="off"
          onBlur={({ target }) => setServer({ ...server, key: target.value })}
        />
        <ModelId
          server={URL.canParse(server.url) && !lacksKey ? asked : undefined}
          first={start?.model ?? ""}
        />
        <Aside title={words.options}>
          <div className="columns narrow">
            <TextField
              label={words.name}
              optional={!model}
              name="name"
              defaultValue={model?.name}
              readOnly={!!model}
            />
            <Choice
              label="API"
              name="api"
              choices={apis}
              value={server.api}
              onChange={(api) => setServer({ ...server, api })}
            />
            <Choice label={t.tools} name="tools" choices={toolStyles} defaultValue={model?.endpoint.tools} />
            <TextField {...named(t, "context")} {...COUNT} defaultValue={model?.endpoint.context_tokens} />
            <TextField {...named(t, "cap")} {...COUNT} defaultValue={model?.endpoint.max_output} />
            <TextField {...named(t, "temperature")} {...WARMTH} defaultValue={temperature as string} />
          </div>
          <Field label={t.extra} hint={t.extraHint} optional>
            <JsonInput
              name="extra"
              object
              placeholder='{"top_p": 0.9}'
              value={Object.keys(extra).length ? extra : undefined}
            />
          </Field>
        </Aside>
      </CommandForm>
    </>
  );
}

/** The server's own list, and the field that a choice from it fills. */
export function ModelId({ server, first }: { server?: NewModel; first: string }): ReactNode {
  const [id, setId] = useState(first);
  const suggestions = useId();
  const { data, error, isFetching } = useDerived(["snapshot", "served", server], async () =>
    server ? variant(await tell({ list_served_models: server }), "served_models")!.models : [],
  );
  const ids = data?.map((it) => it.id) ?? [];
  const none = !server ? t.unasked : isFetching ? words.loading : t.unlisted;
  return (
    <>
      <div className="served">
        <Choice
          label={t.served}
          hint={error?.message ?? t.servedHint}
          choices={[["", ids.length ? t.pick(ids.length) : none], ...ids]}
          value={ids.includes(id) ? id : ""}
          onChange={setId}
        />
      </div>
      <TextField label={t.id} name="model" list={suggestions} value={id} onValue={setId} />
      <Suggestions id={suggestions} values={ids} />
    </>
  );
}
