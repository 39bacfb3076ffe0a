import type { ReactNode } from "react";
import { CommandButton } from "../design/commands";
import { badges } from "../design/lists";
import { words } from "../i18n/vocabulary";
import { sameScope } from "../limits/scopes";
import { useReading } from "../wire/readings";
import type { Control } from "../wire/schema";
import { ownName, type Member } from "./minds";

const states = badges({
  paused: ["Paused", "已暂停", "warn"],
  held: ["On hold", "已挂起", "warn"],
  idle: ["Idle", "空闲"],
  working: ["At work", "工作中", "busy"],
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
  if (pause) return states.paused;
  const around = ["home", { agent: member.agent.id }, { mind: member.id }] as const;
  if (status.holds.some((hold) => hold.action !== "mute" && around.some((it) => sameScope(it, hold.target))))
    return states.held;
  const working = status.active.some(
    (run) => run.agent === member.agent.id && ownName(run.name) === ownName(member.address),
  );
  return working ? states.working : states.idle;
}

export function PauseButton({ member }: { member: Member }): ReactNode {
  const pause = usePause(member);
  return (
    <CommandButton
      label={pause ? words.resume : words.pause}
      command={
        pause ? { lift: { control: pause.id } } : { control: { target: member.scope, action: "pause" } }
      }
    />
  );
}
