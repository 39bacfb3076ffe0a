import { useState, type ReactNode } from "react";
import { Choice, TextField } from "../design/fields";
import { CommandForm } from "../design/forms";
import { messages } from "../i18n/messages";
import { actions, words } from "../i18n/vocabulary";
import { useReading } from "../wire/readings";
import type { ControlAction, Scope } from "../wire/schema";
import { scopeOf, useScopes } from "./scopes";

const t = messages({ target: ["Target", "对象"], action: ["Action", "操作"] });

const meanings: Record<ControlAction, string> = messages({
  shift_attention: [
    "Drops the model call in flight and gives the run your reason to consider. Tools go on.",
    "放弃进行中的模型调用，让运行考虑你给出的原因。工具继续执行。",
  ],
  interrupt: [
    "Stops the work in flight. The run keeps its goal and goes on at the next message.",
    "停止进行中的工作。运行保留目标，收到下一条消息后继续。",
  ],
  abort: ["Stops the work in flight and ends the run.", "停止进行中的工作并结束运行。"],
  block: [
    "Stops the work in flight, and refuses new work until you lift it.",
    "停止进行中的工作，并在解除之前拒绝新的工作。",
  ],
  pause: [
    "Stops the work in flight, and keeps new messages waiting until you lift it.",
    "停止进行中的工作，新消息会等到解除之后再处理。",
  ],
  mute: ["Withholds replies until you lift it. Work goes on.", "在解除之前不送出回复。工作继续进行。"],
});

export function ControlForm({ target }: { target?: Scope }): ReactNode {
  const [action, setAction] = useState<ControlAction>("pause");
  const active = useReading("status").data?.active ?? [];
  const runs = active.map(({ run, task }) => [run, `${words.run}: ${task}`] as const);
  const scopes = useScopes();
  return (
    <CommandForm
      submit={actions[action]}
      command={(entries) => ({
        control: { target: target ?? scopeOf(entries.text("target")), action, ...entries.some("reason") },
      })}
    >
      {!target && <Choice label={t.target} name="target" choices={[...scopes, ...runs]} />}
      <Choice
        label={t.action}
        hint={meanings[action]}
        choices={actions}
        value={action}
        onChange={setAction}
      />
      <TextField
        label={words.reason}
        name="reason"
        optional={action !== "shift_attention"}
        autoCapitalize="sentences"
      />
    </CommandForm>
  );
}
