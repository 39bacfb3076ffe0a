import { Check, Copy, Upload } from "lucide-react";
import {
  cloneElement,
  use,
  useId,
  useRef,
  useState,
  type ComponentProps,
  type ReactElement,
  type ReactNode,
} from "react";
import { spelledOut } from "../content/inert";
import { words } from "../i18n/vocabulary";
import { sendThen, useCommand, useSnapshot } from "../wire/readings";
import { Sender } from "../wire/revisions";
import type { Answer, Command, Thing } from "../wire/schema";
import { Dialog, DialogButton, SAVED } from "./Dialog";
import { press, release, useCooling } from "./pressing";
import { Badge, Callout, Loaded, Problem, Spinner } from "./feedback";

export type Labelled = { label: string; hint?: string; optional?: boolean };
type Control = ReactElement<{ id?: string; "aria-describedby"?: string }>;

export function Field({ label, hint, optional, children }: Labelled & { children: Control }): ReactNode {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>
        {label}
        {optional && <span className="muted"> ({words.optional})</span>}
      </label>
      {cloneElement(children, { id, "aria-describedby": hint && `${id}-hint` })}
      {hint && (
        <span id={`${id}-hint`} className="muted small">
          {hint}
        </span>
      )}
    </div>
  );
}

export function SearchBox({
  label,
  value,
  onChange,
}: {
  label: string;
  value?: string | null;
  onChange(text: string): void;
}): ReactNode {
  return (
    <input
      className="lead"
      type="search"
      aria-label={label}
      placeholder={label}
      value={value ?? ""}
      onChange={({ target }) => onChange(target.value)}
    />
  );
}

/** What a form holds. A blank optional field is absent. */
export class Entries {
  constructor(private readonly data: FormData) {}

  exact(name: string): string {
    return String(this.data.get(name) ?? "");
  }

  all(name: string): string[] {
    return this.data.getAll(name).map(String);
  }

  text(name: string): string {
    return this.exact(name).trim();
  }

  optional(name: string): string | null {
    return this.text(name) || null;
  }

  number(name: string): number | null {
    return this.text(name) ? Number(this.text(name)) : null;
  }
}

/** A form that sends one command. After a refusal it keeps what was typed. */
export function CommandForm({
  command,
  submit = words.save,
  danger,
  beside,
  onSend,
  onDone,
  children,
}: {
  command(entries: Entries): Command;
  submit?: string;
  danger?: boolean;
  /** Another way out, next to the button that submits. */
  beside?: ReactNode;
  onSend?(): void;
  onDone?(answer: Answer, entries: Entries): void;
  children: ReactNode;
}): ReactNode {
  const sending = useCommand(use(Sender));
  const id = useId();
  const cooling = useCooling(id);
  return (
    <form
      className="stack"
      onChange={() => {
        release(id);
        if (sending.isSuccess) sending.reset();
      }}
      onSubmit={(event) => {
        event.preventDefault();
        if (sending.isPending || !press(id)) return;
        onSend?.();
        const form = event.currentTarget;
        const entries = new Entries(new FormData(form));
        sendThen(sending, command(entries), (answer) => {
          form.dispatchEvent(new Event(SAVED, { bubbles: true }));
          onDone?.(answer, entries);
        });
      }}
    >
      {children}
      <Problem error={sending.error} />
      <div className="row">
        <button className={danger ? "danger" : "primary"} aria-disabled={sending.isPending || cooling}>
          {sending.isPending && <Spinner />}
          {submit}
        </button>
        {beside}
        <span role="status">
          {sending.isSuccess && !onDone && (
            <Badge tone="good">
              <Check />
              {words.saved}
            </Badge>
          )}
        </span>
      </div>
    </form>
  );
}

type Sending = { command: Command; onDone?(answer: Answer): void };

/** A form that changes only what the page holds. */
export function LocalForm({
  submit = words.save,
  beside,
  onSubmit,
  children,
}: {
  submit?: string;
  beside?: ReactNode;
  onSubmit(entries: Entries): void;
  children: ReactNode;
}): ReactNode {
  return (
    <form
      className="stack"
      onSubmit={(event) => {
        event.preventDefault();
        onSubmit(new Entries(new FormData(event.currentTarget)));
      }}
    >
      {children}
      <div className="row">
        <button className="primary">{submit}</button>
        {beside}
      </div>
    </form>
  );
}

export function CommandButton({ command, onDone, ...button }: Sending & ComponentProps<"button">): ReactNode {
  const sending = useCommand();
  // One stop must never hold up another.
  const kind =
    typeof command === "string" || "control" in command ? JSON.stringify(command) : Object.keys(command)[0]!;
  const cooling = useCooling(kind);
  return (
    <>
      <button
        type="button"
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

/** A command that is sent only after its consequence has been shown. A quiet one cannot be taken back. */
export function ConfirmButton({
  command,
  label = words.remove,
  consequence,
  removes,
  className = "quiet",
  onDone,
  children,
}: Sending & {
  label?: string;
  consequence: string;
  /** The host is asked what goes with this. */
  removes?: Thing;
  className?: string;
  children?: ReactNode;
}): ReactNode {
  return (
    <DialogButton label={label} className={className}>
      {(close) => {
        const form = (more: ReactNode): ReactNode => (
          <CommandForm
            command={() => command}
            submit={label}
            danger={className === "quiet"}
            onDone={(answer) => {
              close();
              onDone?.(answer);
            }}
          >
            <p>{consequence}</p>
            {more}
          </CommandForm>
        );
        return removes ? <Consequences thing={removes}>{form}</Consequences> : form(children);
      }}
    </DialogButton>
  );
}

function Consequences({
  thing,
  children,
}: {
  thing: Thing;
  children(list: ReactNode): ReactNode;
}): ReactNode {
  return (
    <Loaded reading={useSnapshot({ consequences: { thing } })}>
      {({ consequences }) =>
        children(
          consequences.length > 0 && (
            <Callout tone="warn">
              <div className="stack tight">
                {consequences.map((sentence, index) => (
                  <p key={index} className="prose">
                    {spelledOut(sentence)}
                  </p>
                ))}
              </div>
            </Callout>
          ),
        )
      }
    </Loaded>
  );
}

export function FileButton({
  label,
  accept,
  onText,
}: {
  label: string;
  accept: string;
  onText(text: string, name: string): void;
}): ReactNode {
  const input = useRef<HTMLInputElement>(null);
  return (
    <>
      <button type="button" onClick={() => input.current?.click()}>
        <Upload />
        {label}
      </button>
      <input
        ref={input}
        type="file"
        accept={accept}
        hidden
        onChange={async ({ target }) => {
          const file = target.files?.[0];
          if (file) onText(await file.text(), file.name);
          target.value = "";
        }}
      />
    </>
  );
}

/** Browsers offer the clipboard only on loopback and over HTTPS. Elsewhere only what is selected can be copied. */
async function copy(text: string, beside: HTMLElement): Promise<void> {
  if (isSecureContext) return navigator.clipboard.writeText(text);
  const box = Object.assign(document.createElement("textarea"), { value: text });
  beside.after(box);
  box.select();
  document.execCommand("copy");
  box.remove();
  beside.focus();
}

export function CopyButton({ text }: { text: string }): ReactNode {
  const [copied, setCopied] = useState(false);
  return (
    <button
      type="button"
      className="quiet"
      onBlur={() => setCopied(false)}
      onClick={({ currentTarget }) => copy(text, currentTarget).then(() => setCopied(true))}
    >
      {copied ? <Check /> : <Copy />}
      {copied ? words.copied : words.copy}
    </button>
  );
}
