import type { ReactNode } from "react";
import { Dialog } from "../design/Dialog";
import { Loading, Problem } from "../design/feedback";
import { CommandForm, Field, LocalForm, type Entries } from "../design/forms";
import { messages } from "../i18n/messages";
import { variant } from "../wire/host";
import { useCommand } from "../wire/readings";
import type { LoginTo } from "../wire/schema";

const t = messages({
  signIn: ["Sign in", "登录"],
  open: ["Open the sign-in page", "打开登录页面"],
  address: ["The address at which it ended", "登录结束时的地址"],
  addressHint: [
    "If the last page does not load, copy its address from the address bar.",
    "如果最后一个页面无法加载，请从地址栏复制它的地址。",
  ],
  finish: ["Finish", "完成"],
  own: ["Use an app that you have registered there", "使用你在该服务注册的应用"],
  id: ["Client id", "客户端 ID"],
  secret: ["Client secret", "客户端密钥"],
  again: ["Begin again", "重新开始"],
});

/** Where a browser on another machine is sent at the end. Nothing answers there. */
const USUAL_PORT = 7118;

interface Wanted {
  to: LoginTo;
  /** A vendor's address, if it is not the usual one. */
  url?: string | null;
  label?: string;
  onDone?(): void;
}

/** A button that signs the owner in at a vendor or an MCP server. Keep it outside any form. */
export function SignIn({ to, url, label = t.signIn, onDone }: Wanted): ReactNode {
  const beginning = useCommand();
  const link = variant(beginning.data, "link")?.url;
  const begin = (own?: Entries): void => {
    const client = { client_id: own?.optional("id"), client_secret: own?.optional("secret") };
    beginning.mutate({ begin_login: { to, url, port: USUAL_PORT, ...client } });
  };
  const done = (): void => {
    beginning.reset();
    onDone?.();
  };
  return (
    <>
      <button type="button" onClick={() => begin()}>
        {label}
      </button>
      {!beginning.isIdle && (
        <Dialog title={label} onClose={beginning.reset}>
          {beginning.isPending && <Loading />}
          <Problem error={beginning.error} retry={() => begin()} />
          {link && (
            <CommandForm
              submit={t.finish}
              command={(entries) => ({ finish_login: { to, address: entries.text("address") } })}
              onDone={done}
            >
              <a className="button primary" href={link} target="_blank" rel="noreferrer">
                {t.open}
              </a>
              <Field label={t.address} hint={t.addressHint}>
                <input name="address" required autoComplete="off" />
              </Field>
            </CommandForm>
          )}
          {"server" in to && (
            <details>
              <summary className="muted">{t.own}</summary>
              <LocalForm submit={t.again} onSubmit={begin}>
                <Field label={t.id}>
                  <input name="id" required autoComplete="off" />
                </Field>
                <Field label={t.secret} optional>
                  <input name="secret" type="password" autoComplete="off" />
                </Field>
              </LocalForm>
            </details>
          )}
        </Dialog>
      )}
    </>
  );
}
