import type { ReactNode } from "react";
import { TextField } from "../design/fields";
import { CommandForm } from "../design/forms";
import { messages } from "../i18n/messages";
import { words } from "../i18n/vocabulary";

const t = messages({
  label: ["Or paste a sign-in link", "或粘贴登录链接"],
  hint: [
    "A browser that is signed in makes one under Settings, with “Sign in a phone”.",
    "在已登录的浏览器中，可通过“设置”里的“登录手机”生成。",
  ],
  refused: [
    "That link was used, is too old, or is not whole. Make a new one.",
    "该链接已被使用、已过期或不完整，请重新生成。",
  ],
});

async function signIn(link: string): Promise<void> {
  await fetch(`/signin?code=${/code=(\w+)/.exec(link)?.[1]}`);
  if (!(await fetch("/api/session")).ok) throw new Error(t.refused);
}

/** An app on an iPhone's home screen has cookies of its own, and no address bar to open a link in. */
export function PasteLink(): ReactNode {
  return (
    <CommandForm
      submit={words.signIn}
      command={(entries) => () => signIn(entries.text("link"))}
      onDone={() => location.reload()}
    >
      <TextField label={t.label} hint={t.hint} name="link" autoComplete="off" />
    </CommandForm>
  );
}
