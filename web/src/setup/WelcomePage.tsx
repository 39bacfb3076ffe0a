import { useState, type ReactNode } from "react";
import { Link, useLocation } from "wouter";
import { ChannelCards } from "../channels/ChannelCard";
import { LinkButton } from "../design/buttons";
import { Loaded, Problem } from "../design/feedback";
import { Choice, DOLLARS, TextField } from "../design/fields";
import { CommandForm, Entries } from "../design/forms";
import { Page } from "../design/layout";
import { Aside, Item } from "../design/lists";
import { messages } from "../i18n/messages";
import { ChannelForm } from "../channels/ChannelForm";
import { ownZone } from "../schedules/triggers";
import { useAddress } from "../shell/address";
import { variant } from "../wire/host";
import { useCommand, useDerived, useReading } from "../wire/readings";
import type { ChannelsAnswer, RunId, Setting } from "../wire/schema";
import { Errand } from "./Errand";
import { fetched } from "./fetched";
import { Import, type Source } from "./Import";
import { ModelCard } from "./ModelCard";
import { AddModel, type Added } from "./ModelForms";
import { NONE, timeZones } from "./shape";
import { settingTitle } from "./titles";
import { useSetting } from "./useSettings";

const t = messages({
  title: ["Welcome to Abide", "欢迎使用 Abide"],
  step: (n: number, of: number) => [`Step ${n} of ${of}`, `第 ${n} 步，共 ${of} 步`],
  next: ["Continue", "继续"],
  back: ["Back", "返回"],
  finish: ["Start chatting", "开始对话"],
  moving: ["Coming from OpenClaw or Hermes?", "从 OpenClaw 或 Hermes 迁入？"],
  another: ["Add another model", "添加另一个模型"],
  zoneHint: ["Reminders and schedules go by it.", "提醒和日程以它为准。"],
  budgetHint: [
    "In US dollars. Agents stop calling models when a day has cost this much. Empty means no limit.",
    "单位为美元。一天的花费达到此数额后，智能体会停止调用模型。留空表示不设上限。",
  ],
  connect: ["Connect a chat service", "连接聊天服务"],
  later: [
    "Talk to your agent from Telegram, Signal, Slack and others, and get its reminders there. You can also do this later, in Settings.",
    "通过 Telegram、Signal、Slack 等与智能体对话，并在那里接收提醒。也可以稍后在“设置”中完成。",
  ],
});

const headings = messages({
  import: ["Bring your agent over, if you want", "迁入你的智能体（可选）"],
  model: ["Choose the model that your agent thinks with", "选择智能体使用的模型"],
  basics: ["Set your time zone and a daily budget", "设置时区和每日预算"],
  channel: ["Reach it from your phone, if you want", "从手机联系它（可选）"],
});

type Step = keyof typeof headings;

export default function WelcomePage(): ReactNode {
  const reading = useDerived(["snapshot", "importable"], () => fetched<{ found: Source[] }>("/api/import"));
  return (
    <div className="welcome">
      <Loaded reading={reading}>{({ found }) => <Steps found={found} />}</Loaded>
    </div>
  );
}

function Steps({ found }: { found: Source[] }): ReactNode {
  const [[, navigate], address] = [useLocation(), useAddress()];
  const hasModel = !!useReading("models").data?.selected;
  const channels = useReading("channels");
  const named = address.get("step") as Step;
  const first: Step[] = found.length > 0 || named === "import" ? ["import"] : [];
  // With `only`, the import is all that is wanted.
  const steps: Step[] = address.get("only") ? ["import"] : [...first, "model", "basics", "channel"];
  const at = Math.max(steps.indexOf(named), 0);
  const [step, before, after] = [steps[at]!, steps[at - 1], steps[at + 1]];
  const next = (): void => navigate(after ? `/welcome?step=${after}` : "/chat");
  return (
    <Page title={t.title} about={steps.length > 1 && t.step(at + 1, steps.length)}>
      <Item key={step} card title={headings[step]}>
        {step === "import" && <Import found={found} />}
        {step === "model" && <Model />}
        {step === "basics" && <Basics onDone={next} />}
        {step === "channel" && <Loaded reading={channels}>{(all) => <Channel {...all} />}</Loaded>}
      </Item>
      <div className="row wrap">
        {before && <LinkButton to={`/welcome?step=${before}`} label={t.back} />}
        {step === "model" && !before && <Link href="/welcome?step=import">{t.moving}</Link>}
        <span className="grow" />
        {step !== "basics" && (
          <button
            className={step === "import" ? undefined : "primary"}
            disabled={step === "model" && !hasModel}
            onClick={next}
          >
            {after ? t.next : t.finish}
          </button>
        )}
      </div>
    </Page>
  );
}

/** A model that is added here is put to use, and tested. */
function Model(): ReactNode {
  const [{ name: added, run }, setBegun] = useState<{ name?: string; run?: RunId }>({});
  const sending = useCommand();
  const take = async ({ name, pull }: Added): Promise<void> => {
    if (!name) return setBegun({ run: pull });
    await sending.mutateAsync({ set_setting: { key: "model.default", value: name } });
    setBegun({ name, run: variant(await sending.mutateAsync({ test_model: { name } }), "started")?.run });
  };
  const reading = useReading("models");
  const { models = [], presets = [] } = reading.data ?? {};
  // A failure is `sending.error`.
  const form = <AddModel presets={presets} onDone={(it) => void take(it).catch(() => {})} />;
  return (
    <Loaded reading={reading}>
      {models.map((model) => (
        <ModelCard key={model.name} model={model} tested={model.name === added ? run : undefined} />
      ))}
      <Problem error={sending.error} />
      {run && !added && <Errand key={run} run={run} />}
      {models.length ? (
        <Aside key={models.length} title={t.another}>
          {form}
        </Aside>
      ) : (
        form
      )}
    </Loaded>
  );
}

function Basics({ onDone }: { onDone(): void }): ReactNode {
  const [zone, budget] = [useSetting("time_zone"), useSetting("budget.day.usd")];
  const reading = useReading({ settings: { scope: "home" } });
  if (!zone || !budget) return <Loaded reading={reading} />;
  const line = ({ key }: Setting, value: unknown): string => `${key} = ${JSON.stringify(value)}\n`;
  const toml = (entries: Entries): string =>
    line(zone, entries.text("zone")) + line(budget, entries.number("usd") ?? NONE);
  return (
    <CommandForm
      submit={t.next}
      onDone={onDone}
      command={(entries) => ({ import_settings: { toml: toml(entries) } })}
    >
      <Choice
        label={settingTitle(zone)}
        hint={t.zoneHint}
        name="zone"
        choices={timeZones(ownZone(), String(zone.value))}
        defaultValue={ownZone()}
      />
      <TextField
        label={settingTitle(budget)}
        hint={t.budgetHint}
        name="usd"
        {...DOLLARS}
        defaultValue={String(budget.value ?? "")}
      />
    </CommandForm>
  );
}

function Channel(all: ChannelsAnswer): ReactNode {
  return (
    <>
      <p className="muted">{t.later}</p>
      <ChannelCards {...all} />
      <Aside key={all.channels.length} title={t.connect}>
        <ChannelForm {...all} />
      </Aside>
    </>
  );
}
