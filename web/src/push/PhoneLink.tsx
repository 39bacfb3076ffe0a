import { useState, type ReactNode } from "react";
import { renderSVG } from "uqr";
import { Link } from "wouter";
import { Copyable } from "../design/buttons";
import { CommandButton } from "../design/commands";
import { Dialog } from "../design/Dialog";
import { Callout } from "../design/feedback";
import { messages } from "../i18n/messages";
import { words } from "../i18n/vocabulary";
import { variant } from "../wire/host";

const t = messages({
  title: ["Sign in a phone", "登录手机"],
  code: ["QR code of the link", "链接的二维码"],
  how: [
    "Scan this with the phone's camera, then add Abide to its home screen. If that app asks you to sign in, make another link and paste it there. A link works once, for 15 minutes, and lets anyone in as you.",
    "用手机相机扫描，然后把 Abide 添加到主屏幕。如果该应用要求登录，请再生成一个链接并粘贴进去。链接在 15 分钟内可使用一次，任何人都能凭它以你的身份登录。",
  ],
  local: [
    "This address works only on this computer. A phone needs one that it can reach, such as an HTTPS proxy's.",
    "此地址只在这台电脑上有效。手机需要一个它能访问的地址，例如 HTTPS 代理的地址。",
  ],
});

const isLocal = (url: string): boolean => /^(localhost|127\..*|\[::1\])$/.test(new URL(url).hostname);

export function PhoneLink(): ReactNode {
  const [given, setGiven] = useState<string>();
  // The host may know only its loopback address, while this page came by a better one.
  const link = given && isLocal(given) ? `${location.origin}/signin${new URL(given).search}` : given;
  return (
    <>
      <CommandButton
        label={t.title}
        command="sign_in_link"
        onDone={(answer) => setGiven(variant(answer, "link")?.url)}
      />
      {link && (
        <Dialog title={t.title} onClose={() => setGiven(undefined)}>
          {isLocal(link) && (
            <Callout tone="warn" text={t.local}>
              <Link href="/settings?search=server.public_origin" onClick={() => setGiven(undefined)}>
                {words.setOrigin}
              </Link>
            </Callout>
          )}
          <p>{t.how}</p>
          <img
            src={`data:image/svg+xml,${encodeURIComponent(renderSVG(link, { border: 4 }))}`}
            alt={t.code}
            width={240}
            height={240}
          />
          <Copyable text={link} />
        </Dialog>
      )}
    </>
  );
}
