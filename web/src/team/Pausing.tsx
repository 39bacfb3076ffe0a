import type { ReactNode } from "react";
import { Badge, Spinner } from "../design/feedback";
import { CommandButton } from "../design/forms";
import { messages } from "../i18n/messages";
import { words } from "../i18n/vocabulary";
import { sameScope } from "../limits/scopes";
import { useReading } from "../wire/readings";
import type { Control } from "../wire/schema";
import { ownName, type Member } from "./minds";

const t = messages({
  held: ["On hold", "已挂起"],
  idle: ["Idle", "空闲"],
  working: ["At work", "工作中"],
});

function usePause({ scope }: Member): Control | undefined {
  return useReading("status").data?.holds.find(
    ({ action, target }) => action === "pause" && sameScope(target, scope),
  );
}

export function MemberState({ member }: { member: Member }): ReactNode {
  const status = useReading("status").data;
  const pause = usePause(member);
  if (!status) return null;
  if (pause) return <Badge tone="warn">{words.paused}</Badge>;
  const around = ["home", { agent: member.agent.id }, { mind: member.id }] as const;
  if (status.holds.some((hold) => hold.action !== "mute" && around.some((it) => sameScope(it, hold.target))))
    return <Badge tone="warn">{t.held}</Badge>;
  const working = status.active.some(
    (run) => run.agent === member.agent.id && ownName(run.name) === ownName(member.address),
  );
  return working ? (
    <Badge tone="accent">
      <Spinner />
      {t.working}
    </Badge>
  ) : (
    <Badge>{t.idle}</Badge>
  );
}

export function PauseButton({ member }: { member: Member }): ReactNode {
  const pause = usePause(member);
  return (
    <CommandButton
      command={
        pause ? { lift: { control: pause.id } } : { control: { target: member.scope, action: "pause" } }
      }
    >
      {pause ? words.resume : words.pause}
    </CommandButton>
  );
}
