import { Square } from "lucide-react";
import type { ReactNode } from "react";
import { spelledOut } from "../content/inert";
import { words } from "../i18n/vocabulary";
import { sendThen, useCommand, useSnapshot, type Deed } from "../wire/readings";
import type { Answer, RunId, Thing } from "../wire/schema";
import { Button, type ButtonProps } from "./buttons";
import { Dialog, DialogButton, type Opener } from "./Dialog";
import { Callout, Loaded, Problem } from "./feedback";
import { CommandForm } from "./forms";
import { press, useCooling } from "./pressing";

type Sending = { command: Deed; onDone?(answer: Answer): void };

/** One stop must never hold up another. */
function pauseOf(command: Deed, label: string): string {
  if (typeof command === "function") return label;
  return typeof command === "string" || "control" in command
    ? JSON.stringify(command)
    : Object.keys(command)[0]!;
}

export function CommandButton({ command, onDone, ...button }: Sending & ButtonProps): ReactNode {
  const sending = useCommand();
  const kind = pauseOf(command, button.label);
  const cooling = useCooling(kind);
  return (
    <>
      <Button
        {...button}
        aria-disabled={sending.isPending || cooling}
        onClick={() => !sending.isPending && press(kind) && sendThen(sending, command, onDone)}
      />
      {sending.error && (
        <Dialog title={words.notDone} onClose={sending.reset}>
          <Problem error={sending.error} />
        </Dialog>
      )}
    </>
  );
}

export function StopButton({ run, label = words.stop }: { run: RunId; label?: string }): ReactNode {
  const command = { control: { target: { run }, action: "abort" } } as const;
  return <CommandButton className="danger" icon={Square} label={label} command={command} />;
}

interface Confirmed extends Sending, Partial<Opener> {
  consequence: string;
  /** The host is asked what goes with this. */
  removes?: Thing;
}

/** A command that is sent only after its consequence has been shown. A quiet one cannot be taken back. */
export function ConfirmButton({ label = words.remove, className = "quiet", ...asked }: Confirmed): ReactNode {
  const { title, command, consequence, removes, onDone, children } = asked;
  const form = (more: ReactNode): ReactNode => (
    <CommandForm command={() => command} submit={label} danger={className === "quiet"} onDone={onDone}>
      <p>{consequence}</p>
      {more}
    </CommandForm>
  );
  return (
    <DialogButton label={label} title={title} className={className}>
      {removes ? <Consequences thing={removes} form={form} /> : form(children)}
    </DialogButton>
  );
}

function Consequences({ thing, form }: { thing: Thing; form(list: ReactNode): ReactNode }): ReactNode {
  const reading = useSnapshot({ consequences: { thing } });
  const sentences = reading.data?.consequences.map((text, at) => <p key={at}>{spelledOut(text)}</p>);
  return (
    <Loaded reading={reading}>
      {form(
        !!sentences?.length && (
          <Callout tone="warn">
            <div className="stack tight prose">{sentences}</div>
          </Callout>
        ),
      )}
    </Loaded>
  );
}
