import { useState, type ReactNode } from "react";
import { Problem } from "../design/feedback";
import { TextField } from "../design/fields";
import { LocalForm } from "../design/forms";
import { messages } from "../i18n/messages";

const t = messages({
  label: ["Or paste a sign-in link", "或粘贴登录链接"],
  hint: [
    "A browser that is signed in makes one under Settings, with “Sign in a phone”.",
    "在已登录的浏览器中，可通过“设置”里的“登录手机”生成。",
  ],
  submit: ["Sign in", "登录"],
  refused: [
    "That link was used, is too old, or is not whole. Make a new one.",
    "该链接已被使用、已过期或不完整，请重新生成。",
  ],
});

/** An app on an iPhone's home screen has cookies of its own, and no address bar to open a link in. */
export function PasteLink(): ReactNode {
  const [error, setError] = useState<Error | null>(null);
  async function signIn(link: string): Promise<void> {
    await fetch(`/signin?code=${/code=(\w+)/.exec(link)?.[1]}`);
    if ((await fetch("/api/session")).ok) location.reload();
    else setError(new Error(t.refused));
  }
  return (
    <LocalForm submit={t.submit} onSubmit={(entries) => signIn(entries.text("link")).catch(setError)}>
      <TextField label={t.label} hint={t.hint} name="link" autoComplete="off" />
      <Problem error={error} />
    </LocalForm>
  );
}
