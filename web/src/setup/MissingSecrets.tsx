import type { ReactNode } from "react";
import { LinkButton } from "../design/buttons";
import { Callout } from "../design/feedback";
import { messages } from "../i18n/messages";
import { useReading } from "../wire/readings";

const t = messages({
  missing: (name: string) => [
    `It cannot work, since the secret ${name} has been revoked.`,
    `密钥 ${name} 已被撤销，因此它无法工作。`,
  ],
  enter: ["Enter it again", "重新输入"],
});

/** Warns of each of a thing's secrets that the host no longer has. A sign-in is not typed, and has its own button. */
export function MissingSecrets({ names }: { names: string[] }): ReactNode {
  const stored = useReading("secrets").data?.secrets.map(({ name }) => name.toLowerCase());
  return names
    .filter((name) => stored && !stored.includes(name.toLowerCase()))
    .map((name) => (
      <Callout key={name} tone="bad" text={t.missing(name)}>
        {!name.startsWith("LOGIN_") && <LinkButton to={`/secrets?name=${name}`} label={t.enter} />}
      </Callout>
    ));
}
