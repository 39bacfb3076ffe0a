import type { ReactNode } from "react";
import { Copyable, LinkButton } from "../design/buttons";
import { messages } from "../i18n/messages";
import { words } from "../i18n/vocabulary";
import { useSetting } from "../setup/useSettings";

const t = messages({
  label: ["Hook address", "回调地址"],
  local: [
    "The service needs a public HTTPS address. Put a reverse proxy in front of the host, and enter its address.",
    "该服务需要公网 HTTPS 地址。请在宿主前设置反向代理，并填写它的地址。",
  ],
});

export const hookLabel = t.label;

/** Where a service brings a channel's messages. */
export function HookAddress({ channel }: { channel: string }): ReactNode {
  const set = useSetting("server.public_origin");
  if (!set) return null;
  const origin = typeof set.value === "string" ? new URL(set.value).origin : location.origin;
  return (
    <div>
      <Copyable text={`${origin}/hooks/channels/${encodeURIComponent(channel)}`} />
      {!origin.startsWith("https:") && (
        <p className="muted small">
          {t.local} <LinkButton to="/settings?search=server.public_origin" label={words.setOrigin} />
        </p>
      )}
    </div>
  );
}
