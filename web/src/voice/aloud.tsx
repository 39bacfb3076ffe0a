import { Volume2, VolumeOff } from "lucide-react";
import { useState, type ReactNode } from "react";
import { IconButton } from "../design/buttons";
import { messages } from "../i18n/messages";
import type { RunId } from "../wire/schema";

const t = messages({ aloud: ["Speak replies", "朗读回复"] });

const KEY = "abide.aloud";
const isOn = (): boolean => localStorage.getItem(KEY) === "true";

let awaited: RunId | undefined;

/** Has this run's reply spoken when it comes, if replies are spoken. With no run, none will be. */
export function awaitReply(run?: RunId): void {
  awaited = isOn() ? run : undefined;
}

export const isAwaited = (run: RunId): boolean => run === awaited;

export function AloudButton(): ReactNode {
  const [aloud, setAloud] = useState(isOn);
  const turn = (): void => {
    localStorage.setItem(KEY, String(!aloud));
    setAloud(!aloud);
    awaitReply();
  };
  return (
    <IconButton icon={aloud ? Volume2 : VolumeOff} label={t.aloud} aria-pressed={aloud} onClick={turn} />
  );
}
