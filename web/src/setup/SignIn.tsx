import { useEffect, useEffectEvent, useState, type ReactNode } from "react";
import { Button } from "../design/buttons";
import { Dialog } from "../design/Dialog";
import { Loading, Problem } from "../design/feedback";
import { named, TextField } from "../design/fields";
import { CommandForm, LocalForm, type Entries } from "../design/forms";
import { Aside } from "../design/lists";
import { messages } from "../i18n/messages";
import { words } from "../i18n/vocabulary";
import { variant } from "../wire/host";
import { useCommand, useReading } from "../wire/readings";
import type { LoginTo } from "../wire/schema";

const t = messages({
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

/** A browser on the host's machine comes back to the host. Any other is sent to a port where nothing answers. */
function port(): number {
  return (["localhost", "127.0.0.1"].includes(location.hostname) && Number(location.port)) || 7118;
}

/** When the owner last signed in there. It is null if never, and undefined until that is known. */
export function useSignedIn(to: LoginTo): number | null | undefined {
  const secrets = useReading("secrets").data?.secrets;
  const isIt = (login: unknown): boolean => JSON.stringify(login) === JSON.stringify(to);
  return secrets && (secrets.find(({ login }) => isIt(login))?.set ?? null);
}

interface Wanted {
  to: LoginTo;
  /** A vendor's address, if it is not the usual one. */
  url?: string | null;
  label?: string;
  onDone?(): void;
}

/** A button that signs the owner in at a vendor or an MCP server. Keep it outside any form. */
export function SignIn({ to, url, label = words.signIn, onDone }: Wanted): ReactNode {
  const [beginning, since] = [useCommand(), useSignedIn(to)];
  const [before, setBefore] = useState(since);
  const link = variant(beginning.data, "link")?.url;
  const begin = (own?: Entries): void => {
    const client = { client_id: own?.optional("id"), client_secret: own?.optional("secret") };
    setBefore(since);
    beginning.mutate({ begin_login: { to, url, port: port(), ...client } });
  };
  const hasEnded = !!link && !!since && since !== before;
  const end = useEffectEvent(() => (beginning.reset(), onDone?.()));
  useEffect(() => void (hasEnded && end()), [hasEnded]);
  return (
    <>
      <Button label={label} disabled={since === undefined} onClick={() => begin()} />
      {!beginning.isIdle && (
        <Dialog title={label} onClose={beginning.reset}>
          {beginning.isPending && <Loading />}
          <Problem error={beginning.error} retry={() => begin()} />
          {link && (
            <CommandForm
              stays
              submit={t.finish}
              command={(entries) => ({ finish_login: { to, address: entries.text("address") } })}
            >
              <a className="button primary" href={link} target="_blank" rel="noreferrer">
                {t.open}
              </a>
              <TextField {...named(t, "address")} autoComplete="off" />
            </CommandForm>
          )}
          {"server" in to && (
            <Aside title={t.own}>
              <LocalForm submit={t.again} onSubmit={begin}>
                <TextField label={t.id} name="id" autoComplete="off" />
                <TextField label={t.secret} optional name="secret" type="password" autoComplete="off" />
              </LocalForm>
            </Aside>
          )}
        </Dialog>
      )}
    </>
  );
}
