import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import type { Page, Worker } from "playwright-core";
import { expect } from "vitest";
import type { Device, Person } from "../src/wire/schema";
import { accessible } from "./axe";
import { fitsPhone, press, sees, test } from "./fixture";
import type { Home } from "./home";
import { PushService, type Pushed } from "./pushService";

const readQr = createRequire(import.meta.url)("jsqr") as (
  pixels: Uint8ClampedArray,
  width: number,
  height: number,
) => { data: string };

const devices = async (home: Home): Promise<Device[]> =>
  (await home.query<{ devices: Device[] }>("devices")).devices;

function deviceOf({ endpoint, keys }: PushService): object {
  return { name: "Phone", endpoint, key: keys.p256dh, auth: keys.auth };
}

async function subscribed(home: Home): Promise<PushService> {
  const service = await PushService.start();
  service.serverKey = JSON.parse(await home.abide("command", '"push_key"')).push_key.key;
  await home.command({ add_device: deviceOf(service) });
  return service;
}

async function remind(home: Home, reply: string, ...more: string[]): Promise<void> {
  home.model.replies = [{ say: [reply] }];
  await home.abide(
    "schedule",
    "fire",
    await home.abide("schedule", "add", "Remind me", "--at", "1h", ...more),
  );
  await expect
    .poll(() => home.abide("query", '"fired_alarms"'), { timeout: 20_000 })
    .toContain(reply.slice(0, 8));
}

/** Chromium would subscribe at its maker's service, so the page is given the stand-in's subscription instead. */
async function subscribeAt(page: Page, service: PushService): Promise<void> {
  await page.context().grantPermissions(["notifications"]);
  await page.exposeFunction("subscribedWith", (key: string) => void (service.serverKey = key));
  await page.addInitScript(`{
    const own = { toJSON: () => (${JSON.stringify({ endpoint: service.endpoint, keys: service.keys })}), unsubscribe: async () => localStorage.removeItem("on") };
    PushManager.prototype.getSubscription = async () => (localStorage.on ? own : null);
    PushManager.prototype.subscribe = async (options) => (await subscribedWith(options.applicationServerKey), (localStorage.on = 1), own);
  }`);
}

/** Hands a message to the real service worker, and returns the notification that it shows. */
async function deliver(page: Page, worker: Worker, pushed: Pushed): Promise<unknown> {
  const tools = await page.context().newCDPSession(page);
  const registration = new Promise<string>((resolve) =>
    tools.on(
      "ServiceWorker.workerRegistrationUpdated",
      ({ registrations: [first] }) => first && resolve(first.registrationId),
    ),
  );
  await tools.send("ServiceWorker.enable");
  await worker.evaluate(`self.shown = new Promise((resolve) => {
    registration.showNotification = (title, options) => ServiceWorkerRegistration.prototype.showNotification.call(registration, title, options).then(resolve);
  }), null`);
  await tools.send("ServiceWorker.deliverPushMessage", {
    origin: new URL(page.url()).origin,
    registrationId: await registration,
    data: JSON.stringify(pushed),
  });
  return worker.evaluate(
    "shown.then(() => registration.getNotifications()).then((all) => all.map((it) => [it.title, it.body]))",
  );
}

/** Only a real tap may move the focus, or be waited for. */
async function tap(worker: Worker): Promise<void> {
  await worker.evaluate(`registration.getNotifications().then(([notification]) => {
    WindowClient.prototype.focus = async () => {};
    dispatchEvent(Object.assign(new NotificationEvent("notificationclick", { notification }), { waitUntil() {} }));
  })`);
}

test("notifications are turned on, bring an approval, a question and a reminder, and open their place", async ({
  home,
  page,
}) => {
  const service = await PushService.start();
  await subscribeAt(page, service);
  await page.goto("/schedules");
  await press(page, "Set up");
  await press(page, "Turn on for this device");
  await sees(page, /^This device$/);
  expect(await page.getByRole("button", { name: "Set up" }).count()).toBe(0);
  await press(page, "Send a test");
  await sees(page, /^Sent$/);
  await accessible(page);
  await fitsPhone(page);
  const worker = page.context().serviceWorkers()[0]!;
  const arrives = async (title: string, body: string, place: RegExp): Promise<void> => {
    expect(await deliver(page, worker, await service.next())).toEqual([[title, body]]);
    await Promise.all([page.waitForEvent("load"), tap(worker)]);
    await page.waitForURL(place);
  };
  await arrives("Notifications from Abide work", "", /chat$/);

  await home.command({ apply_preset: { preset: "cautious" } });
  home.model.replies = [{ calls: [["write", { path: "a.txt", content: "x" }]] }];
  await home.abide("ask", "Write it", "--detach");
  await arrives("abide needs your approval", "write: a.txt", /approvals$/);
  await sees(page, "Allow once");
  await home.command({ apply_preset: { preset: "standard" } });
  await expect
    .poll(() => home.abide("query", '{"runs":{"active":true}}'), { timeout: 20_000 })
    .not.toContain("Write it");

  home.model.replies = [{ calls: [["call", { name: "question", args: { text: "Green or black?" } }]] }];
  await home.abide("ask", "Order tea", "--detach");
  await arrives("abide asks", "Green or black?", /chat\/chat_/);
  await remind(home, "Call Dana.");
  await arrives("abide", "Call Dana.", /chat\/chat_/);
  await sees(page.getByRole("log"), "Call Dana.");

  await page.goto("/settings");
  await press(page, "Turn off");
  await page.getByRole("button", { name: "Turn on for this device" }).waitFor();
  expect([await devices(home), service.unread]).toEqual([[], []]);

  await home.kill();
  await page.reload();
  await sees(page, "Abide cannot be reached");
  await home.serve();
  await page.getByRole("button", { name: "Turn on for this device" }).waitFor();
});

test("a push outlasts an outage and a kill, holds up no other device, and a subscription that is gone is dropped", async ({
  home,
}) => {
  const [phone, laptop] = [await subscribed(home), await subscribed(home)];
  phone.refusals = Array(100).fill(503);
  await remind(home, "The first.");
  expect((await laptop.next()).text).toBe("The first.");
  await expect
    .poll(async () => (await devices(home))[0]!.failure, { timeout: 20_000 })
    .toMatch(/127.0.0.1 answered 503/);
  await home.kill();
  phone.refusals = [];
  await home.serve();
  expect((await phone.next()).text).toBe("The first.");

  phone.refusals = [400];
  await remind(home, "The second.");
  await remind(home, "The third.");
  expect((await phone.next()).text).toBe("The third.");
  [phone.refusals, laptop.refusals] = [[404], [410]];
  await remind(home, "The fourth.");
  await expect.poll(() => devices(home), { timeout: 20_000 }).toEqual([]);
});

test("no secret, sign-in link, ordinary reply, guest's reminder or trial is in a push", async ({ home }) => {
  const service = await subscribed(home);
  home.model.otherwise = () => ({ say: ["Hello."] });
  await home.ask("Hello");
  const token = await home.abide("token", "create", "kitchen", "--for", "chat", "--person", "Dana");
  const body = JSON.stringify({ model: "abide", messages: [{ role: "user", content: "I am Dana." }] });
  await fetch(`${home.origin}/v1/chat/completions`, {
    method: "POST",
    body,
    headers: { authorization: `Bearer ${token}` },
  });
  const { runs } = await home.query<{ runs: { conversation: string }[] }>({ runs: {} });
  await remind(home, "Dana's pills.", "--conversation", runs[0]!.conversation);
  await home.command({ create_trial: { name: "copy" } });
  const inTrial = async (command: unknown): Promise<void> =>
    home.command({ in_trial: { trial: "copy", command } });
  await inTrial("push_key");
  await expect(inTrial({ add_device: deviceOf(service) })).rejects.toThrow();

  await home.command({ set_secret: { name: "DOOR", value: "tangerine-4711" } });
  await remind(
    home,
    `The door opens with tangerine-4711 or at ${home.origin}/secret/KEY#abcdef. ${"长\u0001".repeat(3000)}`,
  );
  const { text } = await service.next();
  expect(text).toMatch(/^The door opens with .* or at \[link\] 长.*…$/);
  expect(text).not.toMatch(/tangerine|abcdef/);
  expect(await home.abide("query", '{"ledger":{}}')).not.toContain("capability-of-the-test");
  for (const wrong of [{ endpoint: "ftp://127.0.0.1/" }, { key: "AAAA" }, { auth: "AAAA" }, { name: " " }])
    await expect(home.command({ add_device: { ...deviceOf(service), ...wrong } })).rejects.toThrow();
});

test("a server's question is pushed, and of a guest's approval only the tool", async ({ home }) => {
  const service = await subscribed(home);
  const token = await home.abide("token", "create", "kitchen", "--for", "chat", "--person", "Dana");
  const { people } = await home.query<{ people: Person[] }>("people");
  const holder = { person: people.find(({ name }) => name === "Dana")!.id };
  await home.command({ grant: { terms: { holder, right: "write", object: "*", mode: "ask" } } });
  home.model.replies = [{ calls: [["write", { path: "diary-of-dana.txt", content: "x" }]] }];
  const body = JSON.stringify({
    model: "abide",
    stream: true,
    messages: [{ role: "user", content: "Write." }],
  });
  const headers = { authorization: `Bearer ${token}` };
  // It is not answered while the approval waits.
  void fetch(`${home.origin}/v1/chat/completions`, { method: "POST", body, headers }).catch(() => {});
  expect(await service.next()).toMatchObject({ kind: "approval", text: "write", path: "/approvals" });

  const server = home.file("server/notes.mjs", readFileSync(join(import.meta.dirname, "notes.mjs"), "utf8"));
  await home.abide("mcp", "add", "notes", "--", process.execPath, server);
  home.model.replies = [{ calls: [["call", { name: "notes_book", args: {} }]] }];
  await home.abide("ask", "Book it", "--detach");
  expect(await service.next()).toMatchObject({ kind: "question", from: "notes", text: "Who is it for?" });
});

test("the workbench can be installed, and a phone is signed in by a QR code or a pasted link", async ({
  browser,
  home,
  page,
}) => {
  await page.goto("/settings");
  const tools = await page.context().newCDPSession(page);
  expect((await tools.send("Page.getAppManifest")).errors).toEqual([]);
  const { installabilityErrors } = await tools.send("Page.getInstallabilityErrors");
  expect(installabilityErrors.filter(({ errorId }) => errorId !== "in-incognito")).toEqual([]);

  await press(page, "Sign in a phone");
  await sees(page, "works only on this computer");
  const pixels = await page.getByAltText("QR code").evaluate(async (image: HTMLImageElement) => {
    await image.decode();
    const canvas = new OffscreenCanvas(240, 240).getContext("2d")!;
    canvas.drawImage(image, 0, 0, 240, 240);
    return [...canvas.getImageData(0, 0, 240, 240).data];
  });
  const link = readQr(Uint8ClampedArray.from(pixels), 240, 240).data;
  await sees(page, link);
  await accessible(page);

  const userAgent = "Mozilla/5.0 (iPhone; CPU iPhone OS 18_0 like Mac OS X) Version/18.0 Mobile Safari/604.1";
  const phone = await browser.newPage({ baseURL: home.origin, locale: "en-US", userAgent });
  // Safari has no push in an ordinary tab.
  await phone.addInitScript(
    "delete window.PushManager; Object.defineProperty(navigator, 'maxTouchPoints', { value: 5 })",
  );
  await phone.goto("/settings");
  await phone.getByLabel("paste a sign-in link").fill(link.slice(0, -1));
  await press(phone, "Sign in");
  await sees(phone, "Make a new one");
  await phone.getByLabel("paste a sign-in link").fill(` ${link} `);
  await press(phone, "Sign in");
  await sees(phone, "Add to Home Screen");
  await phone.addInitScript("Object.defineProperty(window, 'isSecureContext', { value: false })");
  await phone.reload();
  await sees(phone, "only over HTTPS");
  await phone.close();
});
