import { Check } from "lucide-react";
import { use, useId, useState, type ComponentProps, type ReactNode } from "react";
import { words } from "../i18n/vocabulary";
import { sendThen, useCommand, type Deed } from "../wire/readings";
import { Sender } from "../wire/revisions";
import type { Answer } from "../wire/schema";
import { Closing, DialogButton, SAVED, type Opener } from "./Dialog";
import { press, release, useCooling } from "./pressing";
import { Badge, Problem, Spinner } from "./feedback";

/** What a form holds. A blank optional field is absent. */
export class Entries {
  constructor(private readonly data: FormData) {}

  static of(form: HTMLFormElement): Entries {
    return new Entries(new FormData(form));
  }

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

  /** Those of these entries that are filled in, for a command whose fields have their names. */
  some<Name extends string>(...names: Name[]): Partial<Record<Name, string>> {
    return Object.fromEntries(names.map((name) => [name, this.text(name) || undefined])) as never;
  }

  ticked(name: string): boolean {
    return this.data.has(name);
  }

  number(name: string): number | null {
    return this.text(name) ? Number(this.text(name)) : null;
  }
}

export interface FormProps {
  command(entries: Entries): Deed;
  submit?: string;
  danger?: boolean;
  /** Another way out, next to the button that submits. */
  beside?: ReactNode;
  /** Its dialog stays open once it is done. */
  stays?: boolean;
  /** What takes its place once it is done, if anything does. */
  result?(answer: Answer, entries: Entries): ReactNode;
  onSend?(): void;
  onDone?(answer: Answer, entries: Entries): void;
  children: ReactNode;
}

/** A form that sends one command, and then closes its dialog. After a refusal it keeps what was typed. */
export function CommandForm({
  submit = words.save,
  danger,
  beside,
  children,
  ...form
}: FormProps): ReactNode {
  const sending = useCommand(use(Sender));
  const close = use(Closing);
  const [result, setResult] = useState<ReactNode>();
  const id = useId();
  const cooling = useCooling(id);
  if (result) return result;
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
        form.onSend?.();
        const [element, entries] = [event.currentTarget, Entries.of(event.currentTarget)];
        sendThen(sending, form.command(entries), (answer) => {
          element.dispatchEvent(new Event(SAVED, { bubbles: true }));
          const shown = form.result?.(answer, entries);
          if (shown) setResult(shown);
          else if (!form.stays) close();
          form.onDone?.(answer, entries);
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
          {sending.isSuccess && !form.onDone && (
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

/** Opens a form that sends one command. */
export function FormButton({ label, title, className, icon, ...form }: Opener & FormProps): ReactNode {
  return (
    <DialogButton label={label} title={title} className={className} icon={icon}>
      <CommandForm {...form} />
    </DialogButton>
  );
}

type LocalProps = Pick<FormProps, "submit" | "beside" | "children"> & { onSubmit(entries: Entries): void };

/** A form that changes only what the page holds. */
export function LocalForm({ submit = words.save, beside, onSubmit, children }: LocalProps): ReactNode {
  return (
    <form className="stack" onSubmit={submitting(onSubmit)}>
      {children}
      <div className="row">
        <button className="primary">{submit}</button>
        {beside}
      </div>
    </form>
  );
}

/** The `onSubmit` of a form that is laid out by hand. */
export function submitting(take: (entries: Entries) => void): ComponentProps<"form">["onSubmit"] {
  return (event) => {
    event.preventDefault();
    take(Entries.of(event.currentTarget));
  };
}
