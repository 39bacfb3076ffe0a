import { useMutation } from "@tanstack/react-query";
import { Bell } from "lucide-react";
import { useState, type ReactNode } from "react";
import { Button } from "../design/buttons";
import { CommandButton } from "../design/commands";
import { Dialog } from "../design/Dialog";
import { Badge, Callout, Problem, When } from "../design/feedback";
import { List, smallPrint } from "../design/lists";
import { messages } from "../i18n/messages";
import { words } from "../i18n/vocabulary";
import { tell, variant } from "../wire/host";
import { readAgain, useDerived, useReading } from "../wire/readings";
import { PhoneLink } from "./PhoneLink";
import { deviceName, isApple, isInstalled, register } from "./worker";

const t = messages({
  title: ["Notifications", "通知"],
  about: [
    "Get approvals, questions and reminders on this device, even while Abide is closed here.",
    "即使未打开 Abide，也能在此设备上收到审批、提问和提醒。",
  ],
  on: ["Turn on for this device", "在此设备上开启"],
  off: ["Turn off", "关闭通知"],
  here: ["This device", "此设备"],
  test: ["Send a test", "发送测试"],
  sent: ["Sent", "已发送"],
  https: [
    "A browser allows notifications only over HTTPS. Put Abide behind an HTTPS proxy, and open it at that address.",
    "浏览器只允许 HTTPS 页面发送通知。请把 Abide 放在 HTTPS 代理之后，并通过该地址打开。",
  ],
  install: [
    "On an iPhone or iPad, tap Share, then Add to Home Screen, and open Abide from there. It needs iOS 16.4 or later.",
    "在 iPhone 或 iPad 上，请点按“共享”，选择“添加到主屏幕”，再从主屏幕打开 Abide。需要 iOS 16.4 或更高版本。",
  ],
  unable: ["This browser cannot get notifications.", "此浏览器无法接收通知。"],
  denied: [
    "Notifications are not allowed for this site. Allow them in the browser's or the device's settings.",
    "此网站未获准发送通知。请在浏览器或设备的设置中允许。",
  ],
});

function lacking(): string | undefined {
  if (!isSecureContext) return t.https;
  if (!("PushManager" in window && "Notification" in window))
    return isApple && !isInstalled ? t.install : t.unable;
}

async function subscription(): Promise<PushSubscription | null> {
  if (lacking() || Notification.permission !== "granted") return null;
  return (await (await navigator.serviceWorker.getRegistration())?.pushManager.getSubscription()) ?? null;
}

async function turnOn(): Promise<void> {
  // Safari asks only at once after the tap.
  if ((await Notification.requestPermission()) !== "granted") throw new Error(t.denied);
  const { pushManager } = await register();
  const applicationServerKey = variant(await tell("push_key"), "push_key")!.key;
  // One that the host does not know may have ended, or be for another key.
  await (await pushManager.getSubscription())?.unsubscribe();
  const { endpoint, keys } = (
    await pushManager.subscribe({ userVisibleOnly: true, applicationServerKey })
  ).toJSON();
  await tell({
    add_device: { name: deviceName(), endpoint: endpoint!, key: keys!.p256dh!, auth: keys!.auth! },
  });
}

/** The key of this browser's subscription, if the host sends to it. It is undefined until that is known. */
function useOwnKey(): string | null | undefined {
  const devices = useReading("devices").data?.devices;
  const own = useDerived(
    ["live", "subscription"],
    async () => (await subscription())?.toJSON().keys?.p256dh ?? null,
  );
  return devices && !own.isPending ? (devices.find(({ key }) => key === own.data)?.key ?? null) : undefined;
}

function Devices(): ReactNode {
  const reading = useReading("devices");
  const own = useOwnKey();
  const turning = useMutation({ mutationFn: turnOn, onSettled: readAgain });
  const [tested, setTested] = useState("");
  const lack = lacking();
  return (
    <>
      <div className="stack">
        <p className="muted">{t.about}</p>
        {lack && <Callout tone="warn">{lack}</Callout>}
        <Problem error={turning.error ?? reading.error} />
        <div className="row wrap">
          {!lack && own === null && (
            <Button
              className="primary"
              label={t.on}
              busy={turning.isPending}
              onClick={() => turning.mutate()}
            />
          )}
          <PhoneLink />
        </div>
      </div>
      {reading.data?.devices.map(({ key, name, added, failure }) => (
        <article key={key} className="row wrap" aria-label={name}>
          <div className="lead">
            <strong>{name}</strong> {key === own && <Badge tone="accent">{t.here}</Badge>}
            {smallPrint(<When t={added} />)}
            {failure && <Callout tone="bad" text={failure} />}
          </div>
          <span role="status">{tested === key && !failure && <Badge tone="good">{t.sent}</Badge>}</span>
          <CommandButton label={t.test} command={{ test_device: { key } }} onDone={() => setTested(key)} />
          <CommandButton
            label={key === own ? t.off : words.remove}
            command={{ remove_device: { key } }}
            onDone={async () => key === own && (await subscription())?.unsubscribe()}
          />
        </article>
      ))}
    </>
  );
}

export function Notifications(): ReactNode {
  return (
    <List title={t.title}>
      <Devices />
    </List>
  );
}

/** It is shown while this device gets none. */
export function NotificationsOffer(): ReactNode {
  const [open, setOpen] = useState(false);
  const action = <Button label={words.setUp} onClick={() => setOpen(true)} />;
  return (
    <>
      {useOwnKey() === null && <Callout icon={Bell} text={t.about} action={action} />}
      {open && (
        <Dialog title={t.title} onClose={() => setOpen(false)}>
          <Devices />
        </Dialog>
      )}
    </>
  );
}
