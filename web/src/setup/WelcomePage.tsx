import { useQuery } from "@tanstack/react-query";
import { useState, type ReactNode } from "react";
import { Link, useLocation } from "wouter";
import { Loaded, Problem } from "../design/feedback";
import { Choice, LinkButton, TextField } from "../design/fields";
import { CommandForm } from "../design/forms";
import { Page } from "../design/layout";
import { Aside } from "../design/lists";
import { messages } from "../i18n/messages";
import { ChannelCard } from "../channels/ChannelCard";
import { ChannelForm } from "../channels/ChannelForm";
import { kindOf } from "../channels/kinds";
import { useAddress } from "../shell/address";
import { variant } from "../wire/host";
import { useCommand, useReading } from "../wire/readings";
import type { RunId, Setting } from "../wire/schema";
import { Errand } from "./Errand";
import { fetched } from "./fetched";
import { Import, type Source } from "./Import";
import { ModelCard } from "./ModelCard";
import { AddModel, type Added } from "./ModelForms";
import { NONE, timeZones } from "./shape";
import { settingTitle } from "./titles";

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

export function WelcomePage(): ReactNode {
  const reading = useQuery({
    queryKey: ["importable"],
    queryFn: () => fetched<{ found: Source[] }>("/api/import"),
  });
  return (
    <div className="welcome">
      <Loaded reading={reading}>{({ found }) => <Steps found={found} />}</Loaded>
    </div>
  );
}

function Steps({ found }: { found: Source[] }): ReactNode {
  const [[, navigate], address] = [useLocation(), useAddress()];
  const hasModel = !!useReading("models").data?.selected;
  const named = address.get("step") as Step;
  const first: Step[] = found.length > 0 || named === "import" ? ["import"] : [];
  // With `only`, the import is all that is wanted.
  const steps: Step[] = address.get("only") ? ["import"] : [...first, "model", "basics", "channel"];
  const at = Math.max(steps.indexOf(named), 0);
  const [step, before, after] = [steps[at]!, steps[at - 1], steps[at + 1]];
  const next = (): void => navigate(after ? `/welcome?step=${after}` : "/chat");
  return (
    <Page title={t.title} about={steps.length > 1 && t.step(at + 1, steps.length)}>
      <section key={step} className="card padded stack" aria-label={headings[step]}>
        <h2>{headings[step]}</h2>
        {step === "import" && <Import found={found} />}
        {step === "model" && <Model />}
        {step === "basics" && <Basics onDone={next} />}
        {step === "channel" && <Channel />}
      </section>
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
  return (
    <Loaded reading={useReading("models")}>
      {({ models, presets }) => {
        // A failure is `sending.error`.
        const form = <AddModel presets={presets} onDone={(it) => void take(it).catch(() => {})} />;
        return (
          <>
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
          </>
        );
      }}
    </Loaded>
  );
}

function Basics({ onDone }: { onDone(): void }): ReactNode {
  const browser = Intl.DateTimeFormat().resolvedOptions().timeZone;
  return (
    <Loaded reading={useReading({ settings: {} })}>
      {({ settings }) => {
        const [zone, budget] = ["time_zone", "budget.day.usd"].map((key) =>
          settings.find((it) => it.key === key),
        ) as [Setting, Setting];
        return (
          <CommandForm
            submit={t.next}
            onDone={onDone}
            command={(entries) => {
              const [where, most] = [entries.text("zone"), entries.number("usd") ?? NONE].map((it) =>
                JSON.stringify(it),
              );
              return { import_settings: { toml: `${zone.key} = ${where}\n${budget.key} = ${most}` } };
            }}
          >
            <Choice
              label={settingTitle(zone)}
              hint={t.zoneHint}
              name="zone"
              choices={timeZones(browser, String(zone.value))}
              defaultValue={browser}
            />
            <TextField
              label={settingTitle(budget)}
              hint={t.budgetHint}
              name="usd"
              type="number"
              min={0}
              step="any"
              required={false}
              defaultValue={String(budget.value ?? "")}
            />
          </CommandForm>
        );
      }}
    </Loaded>
  );
}

function Channel(): ReactNode {
  return (
    <Loaded reading={useReading("channels")}>
      {(all) => (
        <>
          <p className="muted">{t.later}</p>
          {all.channels.map((it) => (
            <ChannelCard key={it.id} channel={it} kind={kindOf(all, it)} />
          ))}
          <Aside key={all.channels.length} title={t.connect}>
            <ChannelForm present={all} />
          </Aside>
        </>
      )}
    </Loaded>
  );
}
