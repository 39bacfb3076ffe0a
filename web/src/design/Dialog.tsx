import { Plus, X } from "lucide-react";
import { createContext, useEffect, useRef, useState, type ReactNode, type SyntheticEvent } from "react";
import { messages } from "../i18n/messages";
import { words } from "../i18n/vocabulary";
import { useAddress } from "../shell/address";
import { Button, IconButton, type ButtonProps } from "./buttons";
import { Callout } from "./feedback";

const t = messages({
  typed: ["What you have typed here is not saved.", "你在这里输入的内容尚未保存。"],
  discard: ["Discard and close", "放弃并关闭"],
});

/** The event by which a form tells its dialog that nothing in it would be lost. */
export const SAVED = "saved";

const TYPED_IN =
  "textarea, [contenteditable], input:not([type=checkbox], [type=radio], [type=search], [type=file])";

/** Gives the focus to the first field of the dialog that holds `part`, if one does. */
export function focusField(part: HTMLElement | null): void {
  part?.closest("dialog")?.querySelector<HTMLElement>("input:not([readonly]), select, textarea")?.focus();
}

/** Closes the dialog around. */
export const Closing = createContext(() => {});

type DialogProps = { title: string; wide?: boolean; children: ReactNode };

export function Dialog({ title, wide, onClose, children }: DialogProps & { onClose(): void }): ReactNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const typed = useRef(false);
  const [warned, setWarned] = useState(false);
  const close = (): void => dialog.current?.close();
  const noteTyping = ({ target }: SyntheticEvent): void => {
    typed.current ||= (target as Element).closest(TYPED_IN) !== null;
  };
  const keepTyping = (event: SyntheticEvent): void => {
    if (!typed.current || (event.target as Element).closest("dialog") !== dialog.current) return;
    event.preventDefault();
    setWarned(true);
  };
  useEffect(() => {
    dialog.current?.addEventListener(SAVED, () => {
      typed.current = false;
      setWarned(false);
    });
    const opener = document.activeElement as HTMLElement | null;
    dialog.current?.showModal();
    focusField(dialog.current);
    return () => opener?.focus({ preventScroll: true });
  }, []);
  return (
    <dialog
      ref={dialog}
      className={wide ? "wide" : undefined}
      aria-label={title}
      onInput={noteTyping}
      onPaste={noteTyping}
      // A browser lets a page refuse only the first of several cancels, but any key.
      onKeyDown={(event) => event.key === "Escape" && keepTyping(event)}
      onCancel={keepTyping}
      // React passes on the closing of a dialog inside this one.
      onClose={({ target, currentTarget }) => target === currentTarget && onClose()}
    >
      <header className="row wrap">
        <h2 className="grow">{title}</h2>
        <IconButton icon={X} label={words.close} onClick={close} />
        {warned && (
          <Callout
            tone="warn"
            role="alert"
            text={t.typed}
            action={<Button label={t.discard} onClick={close} />}
          />
        )}
      </header>
      <div className="stack">
        <Closing value={onClose}>{children}</Closing>
      </div>
    </dialog>
  );
}

/** It is open while the address has the first of the parameters that it goes `by`. Closing removes them all. */
export function LinkedDialog({ by, ...dialog }: DialogProps & { by: [string, ...string[]] }): ReactNode {
  const address = useAddress();
  const close = (): void => address.replace(Object.fromEntries(by.map((name) => [name, null])));
  return address.get(by[0]) && <Dialog {...dialog} onClose={close} />;
}

/** The dialog's title is the button's label, unless it has its own. */
export type Opener = Partial<DialogProps> & Pick<ButtonProps, "label" | "className" | "icon">;

export function DialogButton({ label, title = label, wide, children, ...button }: Opener): ReactNode {
  const [open, setOpen] = useState(false);
  return (
    <>
      <Button label={label} {...button} onClick={() => setOpen(true)} />
      {open && (
        <Dialog title={title} wide={wide} onClose={() => setOpen(false)}>
          {children}
        </Dialog>
      )}
    </>
  );
}

/** Opens the form that adds something: a page's main action or, when `quiet`, a card's. */
export function AddButton({ quiet, ...opener }: Opener & { quiet?: boolean }): ReactNode {
  return <DialogButton icon={Plus} className={quiet ? "quiet" : "primary"} {...opener} />;
}
