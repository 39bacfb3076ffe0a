import type { ReactNode } from "react";
import { Callout } from "../design/feedback";
import { messages } from "../i18n/messages";

const t = messages({
  moved: (origin: string) => [
    `The stored key was given for ${origin}, and goes nowhere else. Enter the key for the new address, unless it needs none.`,
    `已存储的密钥是为 ${origin} 提供的，不会发往别处。请输入新地址的密钥，除非它不需要密钥。`,
  ],
  here: ["this machine", "本机"],
});

type Address = string | null | undefined;

export function originOf(url: Address): string | undefined {
  return url && URL.canParse(url) ? new URL(url).origin : undefined;
}

/** Warns once an edited address has left the origin that its key was given for. */
export function KeyStays({ from, to }: { from: Address; to: Address }): ReactNode {
  return (
    originOf(from) !== originOf(to) && <Callout tone="warn">{t.moved(originOf(from) ?? t.here)}</Callout>
  );
}
