import { OctagonPause } from "lucide-react";
import type { ReactNode } from "react";
import { CommandButton } from "../design/commands";
import { Callout } from "../design/feedback";
import { messages } from "../i18n/messages";
import { words } from "../i18n/vocabulary";
import type { Member } from "../team/minds";
import { useReading } from "../wire/readings";
import type { RunId } from "../wire/schema";

const t = messages({
  block: [
    "The agent is stopped. It takes no message until you lift the block.",
    "智能体已被停止。在你解除之前，它不会处理任何消息。",
  ],
  pause: [
    "The agent is paused. Messages wait until you lift the pause.",
    "智能体已暂停。消息会等到你解除之后再处理。",
  ],
  mute: [
    "The agent is muted. Its replies are withheld until you lift that.",
    "智能体已静音。在你解除之前，它的回复不会送出。",
  ],
});

/** What keeps a message to this mind from being answered. */
export function Holds({ member, run }: { member?: Member; run?: RunId }): ReactNode {
  const mine: unknown[] = [member?.agent.id, member?.id, run];
  return useReading("status").data?.holds.map(
    ({ id, target, action, reason }) =>
      (target === "home" || mine.includes(Object.values(target)[0])) && (
        <Callout
          key={id}
          tone="warn"
          icon={OctagonPause}
          role="status"
          text={`${t[action as "block" | "pause" | "mute"]} ${reason ?? ""}`}
          action={<CommandButton label={words.lift} command={{ lift: { control: id } }} />}
        />
      ),
  );
}
