// The service worker. It keeps no copy of any page or answer.

const given = new URLSearchParams(location.search);
const column = given.get("language") === "zh" ? 1 : 0;
const WORDS = {
  approval: [" needs your approval", " 需要你的批准"],
  question: [" asks", " 向你提问"],
  reminder: ["", ""],
  test: ["Notifications from Abide work", "Abide 的通知已可正常接收"],
  away: ["Abide cannot be reached. Trying again…", "无法连接 Abide，正在重试…"],
};

self.addEventListener("install", () => self.skipWaiting());
self.addEventListener("activate", (event) => event.waitUntil(self.clients.claim()));

// An installed app has no button that reloads.
self.addEventListener("fetch", (event) => {
  if (event.request.mode !== "navigate") return;
  const page = `<!doctype html><meta name="viewport" content="width=device-width"><meta name="color-scheme" content="light dark">
    <title>Abide</title><p style="margin: 40vh 1em; text-align: center; font-family: system-ui">${WORDS.away[column]}`;
  const headers = { "content-type": "text/html; charset=utf-8", refresh: "5" };
  const away = () => new Response(page, { status: 503, headers });
  // A proxy answers 502 or 504 for a host that is down.
  event.respondWith(fetch(event.request).then((it) => ([502, 504].includes(it.status) ? away() : it), away));
});

// Safari ends a subscription whose pushes show nothing, so each one is shown.
self.addEventListener("push", (event) => {
  const { kind, from, text, path, line } = event.data.json();
  const options = {
    body: text,
    data: path,
    tag: line ? String(line) : "",
    icon: "/icon-192.png",
    badge: "/badge.png",
  };
  event.waitUntil(self.registration.showNotification(from + (WORDS[kind]?.[column] ?? ""), options));
});

self.addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(show(event.notification.data));
});

async function show(path) {
  const [page] = await self.clients.matchAll({ type: "window" });
  try {
    await Promise.all([page.focus(), page.navigate(path)]);
  } catch {
    // There is none, or the system has put it to sleep.
    await self.clients.openWindow(path);
  }
}

self.addEventListener("pushsubscriptionchange", (event) => event.waitUntil(renew(event)));

/** The host drops the old subscription when its push service says that it is gone. */
async function renew({ oldSubscription, newSubscription }) {
  const fresh =
    newSubscription ??
    (oldSubscription && (await self.registration.pushManager.subscribe(oldSubscription.options)));
  if (!fresh) return;
  const { endpoint, keys } = fresh.toJSON();
  const device = { name: given.get("name"), endpoint, key: keys.p256dh, auth: keys.auth };
  await fetch("/api/command", { method: "POST", body: JSON.stringify({ add_device: device }) });
}
