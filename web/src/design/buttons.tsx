import { Check, Copy, Download, type LucideIcon } from "lucide-react";
import { useState, type ComponentProps, type ReactNode } from "react";
import { Link } from "wouter";
import { words } from "../i18n/vocabulary";
import { Spinner } from "./feedback";

export interface ButtonProps extends ComponentProps<"button"> {
  label: string;
  icon?: LucideIcon;
  /** A spinner takes the place of its icon, and it cannot be pressed. */
  busy?: boolean;
}

export function Button({ label, icon: Icon, busy, ...button }: ButtonProps): ReactNode {
  return (
    <button type="button" disabled={busy} {...button}>
      {busy ? <Spinner /> : Icon && <Icon />}
      {label}
    </button>
  );
}

/** Only its icon is in sight. */
export function IconButton({ label, ...button }: ButtonProps): ReactNode {
  return <Button className="quiet" label="" aria-label={label} title={label} {...button} />;
}

type Linking = { to: string; label: string; look?: string };

export function LinkButton({ to, label, look = "" }: Linking): ReactNode {
  return (
    <Link className={`button ${look}`} href={to}>
      {label}
    </Link>
  );
}

/** With no `name`, the file has the one that the host gives it. */
export function DownloadButton({
  to,
  name = "",
  look = "",
}: Omit<Linking, "label"> & { name?: string }): ReactNode {
  return (
    <a className={`button ${look}`} href={to} download={name}>
      <Download />
      {words.download}
    </a>
  );
}

/** Downloads a text that the page has put together. */
export function saveAs(name: string, parts: string[]): void {
  const href = URL.createObjectURL(new Blob(parts, { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  URL.revokeObjectURL(href);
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
    <Button
      className="quiet"
      icon={copied ? Check : Copy}
      label={copied ? words.copied : words.copy}
      onBlur={() => setCopied(false)}
      onClick={({ currentTarget }) => copy(text, currentTarget).then(() => setCopied(true))}
    />
  );
}

/** A text that is there to be copied, such as an address. */
export function Copyable({ text }: { text: string }): ReactNode {
  return (
    <div className="row">
      <code>{text}</code>
      <CopyButton text={text} />
    </div>
  );
}
