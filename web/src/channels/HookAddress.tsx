import type { ReactNode } from "react";
import { LinkButton } from "../design/fields";
import { CopyButton } from "../design/forms";
import { messages } from "../i18n/messages";
import { useReading } from "../wire/readings";

const t = messages({
  set: ["Set the public address", "设置公网地址"],
  label: ["Hook address", "回调地址"],
  local: [
    "The service needs a public HTTPS address. Put a reverse proxy in front of the host, and enter its address.",
    "该服务需要公网 HTTPS 地址。请在宿主前设置反向代理，并填写它的地址。",
  ],
});

export const hookLabel = t.label;

/** Where a service brings a channel's messages. */
export function HookAddress({ channel }: { channel: string }): ReactNode {
  const settings = useReading({ settings: {} }).data?.settings;
  if (!settings) return null;
  const set = settings.find(({ key }) => key === "server.public_origin")?.value;
  const origin = typeof set === "string" ? new URL(set).origin : location.origin;
  const address = `${origin}/hooks/channels/${encodeURIComponent(channel)}`;
  return (
    <div>
      <div className="row wrap notes">
        <code>{address}</code>
        <CopyButton text={address} />
      </div>
      {!origin.startsWith("https:") && (
        <p className="muted small">
          {t.local} <LinkButton to="/settings?search=server.public_origin" label={t.set} />
        </p>
      )}
    </div>
  );
}
