import { Plus, X } from "lucide-react";
import { useEffect, useRef, useState, type ReactNode, type SyntheticEvent } from "react";
import { messages } from "../i18n/messages";
import { words } from "../i18n/vocabulary";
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

export function Dialog({
  title,
  wide,
  onClose,
  children,
}: {
  title: string;
  wide?: boolean;
  onClose(): void;
  children: ReactNode;
}): ReactNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const typed = useRef(false);
  const [warned, setWarned] = useState(false);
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
        <button
          type="button"
          className="quiet"
          aria-label={words.close}
          onClick={() => dialog.current?.close()}
        >
          <X />
        </button>
        {warned && (
          <Callout
            tone="warn"
            action={
              <button type="button" onClick={() => dialog.current?.close()}>
                {t.discard}
              </button>
            }
          >
            <p role="alert">{t.typed}</p>
          </Callout>
        )}
      </header>
      <div className="stack">{children}</div>
    </dialog>
  );
}

export interface Opener {
  label: string;
  /** The dialog's title, if it is not the label. */
  title?: string;
  className?: string;
  wide?: boolean;
  /** The button has a plus. */
  adds?: boolean;
  children(close: () => void): ReactNode;
}

export function DialogButton({ label, title = label, className, wide, adds, children }: Opener): ReactNode {
  const [open, setOpen] = useState(false);
  const close = (): void => setOpen(false);
  return (
    <>
      <button type="button" className={className} onClick={() => setOpen(true)}>
        {adds && <Plus />}
        {label}
      </button>
      {open && (
        <Dialog title={title} wide={wide} onClose={close}>
          {children(close)}
        </Dialog>
      )}
    </>
  );
}

/** Opens the form that adds something: a page's main action or, when `quiet`, a card's. */
export function AddButton({ quiet, ...opener }: Opener & { quiet?: boolean }): ReactNode {
  return <DialogButton adds className={quiet ? "quiet" : "primary"} {...opener} />;
}
