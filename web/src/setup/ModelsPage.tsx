import { useState, type ReactNode } from "react";
import { AddButton } from "../design/Dialog";
import { Callout } from "../design/feedback";
import { Page } from "../design/layout";
import { Fold } from "../design/lists";
import { messages } from "../i18n/messages";
import { titles } from "../i18n/titles";
import { words } from "../i18n/vocabulary";
import { useAddress } from "../shell/address";
import { useReading } from "../wire/readings";
import type { RunId } from "../wire/schema";
import { Errand } from "./Errand";
import { ModelCard } from "./ModelCard";
import { AddModel } from "./ModelForms";
import { PriceTable } from "./Prices";
import { Retrieval } from "./Retrieval";
import { SettingRows } from "./SettingRow";
import { groupTitles } from "./titles";

const t = messages({
  about: ["The models that agents can call, and what they cost.", "智能体可以调用的模型及其价格。"],
  unused: [
    "No model is in use, so agents cannot answer. Add one, or press Use on one that is here.",
    "没有正在使用的模型，智能体无法回答。请添加模型，或在已有模型上点击“使用”。",
  ],
  gone: (name: string) => [`There is no model ${name}.`, `没有名为 ${name} 的模型。`],
});

export default function ModelsPage(): ReactNode {
  const reading = useReading("models");
  const [pull, setPull] = useState<RunId>();
  const address = useAddress();
  const named = address.get("model");
  const add = reading.data && (
    <AddButton label={words.addModel}>
      <AddModel presets={reading.data.presets} onDone={(it) => setPull(it.pull)} />
    </AddButton>
  );
  const { models = [], selected, prices_dated = "" } = reading.data ?? {};
  return (
    <Page title={titles.models} about={t.about} actions={add} reading={reading}>
      {pull && <Errand key={pull} run={pull} />}
      {!selected && <Callout tone="warn">{t.unused}</Callout>}
      {named && !models.some(({ name }) => name.toLowerCase() === named.toLowerCase()) && (
        <Callout>{t.gone(named)}</Callout>
      )}
      {models.map((model) => (
        <ModelCard key={model.name} model={model} />
      ))}
      <div className="stack tight">
        <Fold title={groupTitles.voice} open={address.get("open") === "voice"}>
          <SettingRows keys={["model.transcription", "model.speech", "model.voice"]} />
        </Fold>
        <Retrieval open={address.get("open") === "retrieval"} />
        <PriceTable dated={prices_dated} />
      </div>
    </Page>
  );
}
