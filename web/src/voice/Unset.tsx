import type { ReactNode } from "react";
import { Link } from "wouter";
import { Callout } from "../design/feedback";
import { messages } from "../i18n/messages";
import { words } from "../i18n/vocabulary";
import type { Member } from "../team/minds";
import { useReading } from "../wire/readings";

const t = messages({
  "model.transcription": [
    "No model is chosen to turn recordings into text.",
    "还没有选择把录音转为文字的模型。",
  ],
  "model.speech": ["No model is chosen to speak replies.", "还没有选择朗读回复的模型。"],
  choose: ["Choose one", "去选择"],
});

type VoiceSetting = "model.transcription" | "model.speech";

/** Whether that mind is known to have no model for this. */
export function useUnset(key: VoiceSetting, member: Member | undefined): boolean {
  const settings = useReading({ settings: { scope: member ? { mind: member.id } : "home" } }).data?.settings;
  return settings?.find((setting) => setting.key === key)?.value === null;
}

export function Unset({ setting, onClose }: { setting: VoiceSetting; onClose(): void }): ReactNode {
  return (
    <Callout
      tone="warn"
      action={
        <button className="quiet" onClick={onClose}>
          {words.close}
        </button>
      }
    >
      {t[setting]} <Link href="/models?open=voice">{t.choose}</Link>
    </Callout>
  );
}
