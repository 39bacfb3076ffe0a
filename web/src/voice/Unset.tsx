import type { ReactNode } from "react";
import { Button } from "../design/buttons";
import { Callout } from "../design/feedback";
import { messages } from "../i18n/messages";
import { words } from "../i18n/vocabulary";
import { useSetting } from "../setup/useSettings";
import type { Member } from "../team/minds";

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
  return useSetting(key, member && { mind: member.id })?.value === null;
}

export function Unset({ setting, onClose }: { setting: VoiceSetting; onClose(): void }): ReactNode {
  const close = <Button className="quiet" label={words.close} onClick={onClose} />;
  return <Callout tone="warn" text={t[setting]} link={["/models?open=voice", t.choose]} action={close} />;
}
