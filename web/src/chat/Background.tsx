import { Square, SquareTerminal } from "lucide-react";
import type { ReactNode } from "react";
import { Callout } from "../design/feedback";
import { CommandButton } from "../design/forms";
import { messages } from "../i18n/messages";
import { words } from "../i18n/vocabulary";
import type { RunId } from "../wire/schema";

const t = messages({
  one: ["A command goes on in the background.", "有一条命令仍在后台运行。"],
  many: (n: number) => [`${n} commands go on in the background.`, `有 ${n} 条命令仍在后台运行。`],
});

/** What is left of a run that has given its reply. */
export function Background({ run, commands }: { run: RunId; commands: number }): ReactNode {
  return (
    <Callout
      icon={SquareTerminal}
      action={
        <CommandButton className="danger" command={{ control: { target: { run }, action: "abort" } }}>
          <Square />
          {words.stop}
        </CommandButton>
      }
    >
      <p role="status">{commands > 1 ? t.many(commands) : t.one}</p>
    </Callout>
  );
}
