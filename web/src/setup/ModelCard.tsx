import type { ReactNode } from "react";
import { CommandButton, ConfirmButton } from "../design/commands";
import { EditButton } from "../design/Editing";
import { Badge, Problem } from "../design/feedback";
import { Check } from "../design/fields";
import { FormButton } from "../design/forms";
import { Facts, Item, smallPrint } from "../design/lists";
import { count } from "../i18n/format";
import { messages } from "../i18n/messages";
import { words } from "../i18n/vocabulary";
import { useCommand, useReading } from "../wire/readings";
import { unlessTaken } from "../wire/revisions";
import type { Model, RunId } from "../wire/schema";
import { Errand, useErrand } from "./Errand";
import { useLinked } from "./linked";
import { MissingSecrets } from "./MissingSecrets";
import { ModelForm, ModelId, toolStyles } from "./ModelForms";
import { PriceForm, PriceOf } from "./Prices";
import { SignIn } from "./SignIn";

const t = messages({
  use: ["Use", "使用"],
  test: ["Test", "测试"],
  setPrice: ["Set price", "设置价格"],
  another: ["Add another from here", "从此处再添加一个"],
  again: ["Sign in again", "重新登录"],
  engine: ["On this machine", "在本机运行"],
  vision: ["It can see images", "可以识别图片"],
  key: ["Key", "密钥"],
  price: ["Price per million", "每百万价格"],
  sizes: (context: string, cap: string) => [
    `${context} tokens of context, ${cap} of output`,
    `上下文 ${context} Token，输出 ${cap}`,
  ],
  removing: (name: string) => [
    `Agents can no longer call ${name}. Its earlier runs and costs stay.`,
    `智能体将无法再调用 ${name}。之前的运行和费用会保留。`,
  ],
});

/** `tested` is a test that was begun elsewhere. */
export function ModelCard({ model, tested }: { model: Model; tested?: RunId }): ReactNode {
  const { name, endpoint, secret } = model;
  const all = useReading("models").data;
  const vendor = all?.presets.find((preset) => preset.name === endpoint.preset && preset.signs_in)?.name;
  const extra = Object.entries(endpoint.extra ?? {}).map(([field, it]) => `${field}: ${JSON.stringify(it)}`);
  const sizes = t.sizes(count(endpoint.context_tokens), count(endpoint.max_output));
  const seeing = useCommand();
  const [errand, follow] = useErrand({ neutral: true });
  const thing = { model: name };
  return (
    <Item
      card
      title={name}
      {...useLinked("model", name)}
      marks={all?.selected === name && <Badge tone="accent">{words.inUse}</Badge>}
    >
      {smallPrint(
        endpoint.model !== name && endpoint.model,
        endpoint.url ?? t.engine,
        sizes,
        endpoint.tools === "json" && toolStyles.json,
        ...extra,
      )}
      <div className="row wrap">
        {all?.selected !== name && (
          <CommandButton label={t.use} command={{ set_setting: { key: "model.default", value: name } }} />
        )}
        <CommandButton label={t.test} command={{ test_model: { name } }} onDone={follow} />
        {vendor && secret?.startsWith("LOGIN_") && (
          <SignIn to={{ vendor }} url={endpoint.url} label={t.again} />
        )}
        {endpoint.url && (
          <FormButton
            label={t.another}
            command={(entries) => {
              const [{ api, url, preset }, id] = [endpoint, entries.text("model")];
              return unlessTaken({ model: id }, { set_model: { api, url, preset, secret, model: id } });
            }}
          >
            <ModelId server={{ name }} first="" />
          </FormButton>
        )}
        <EditButton label={t.setPrice} title={`${t.setPrice}: ${name}`} thing={thing}>
          <PriceForm {...model} />
        </EditButton>
        <EditButton title={name} thing={thing}>
          <ModelForm model={model} />
        </EditButton>
        <ConfirmButton command={{ remove_model: { name } }} removes={thing} consequence={t.removing(name)} />
      </div>
      <MissingSecrets names={secret ? [secret] : []} />
      <Facts rows={{ [t.price]: <PriceOf model={model} />, [t.key]: secret }} />
      <Check
        label={t.vision}
        role="switch"
        checked={!!endpoint.vision}
        disabled={seeing.isPending}
        onValue={(vision) => seeing.mutate({ set_model: { name, vision } })}
      />
      <Problem error={seeing.error} />
      {errand ?? (tested && <Errand run={tested} neutral />)}
    </Item>
  );
}
