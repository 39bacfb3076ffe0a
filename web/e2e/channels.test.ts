import type { Locator, Page } from "playwright-core";
import { expect } from "vitest";
import type { ChannelsAnswer } from "../src/wire/schema";
import { accessible } from "./axe";
import { fitsPhone, press, sees, test } from "./fixture";
import { service, telegram } from "./service";

async function openForm(page: Page, kind: string): Promise<Locator> {
  await page.goto("/channels");
  await press(page, "Add a chat service");
  await page.getByLabel("Kind").selectOption(kind);
  return page.getByRole("dialog");
}

async function copied(page: Page, within: Locator): Promise<string> {
  await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  await press(within, "Copy");
  await sees(within, "Copied");
  return page.evaluate(() => navigator.clipboard.readText());
}

test("each kind's form has the steps, the text to paste and the fields that it declares", async ({
  home,
  page,
}) => {
  const { setups } = await home.query<ChannelsAnswer>("channels");
  expect(setups.length).toBeGreaterThanOrEqual(8);
  const form = await openForm(page, setups[0]!.name);
  for (const { title, steps, to_paste, fields } of setups) {
    await form.getByLabel("Kind").selectOption({ label: title });
    expect(await form.getByRole("listitem").allTextContents()).toEqual(
      steps.map((step) => step.replaceAll("`", "")),
    );
    const paste = form.getByRole("region", { name: "The text to paste" });
    expect((await paste.count()) ? await copied(page, paste) : null).toBe(to_paste ?? null);
    expect(await form.locator("input").count()).toBe(fields.length + 1);
    for (const { label, form: shape, required } of fields.filter((field) => field.form !== "switch")) {
      const input = form.getByLabel(required ? label : `${label} (optional)`, { exact: true });
      // What was typed for the kind before is gone.
      expect(await input.evaluate((it: HTMLInputElement) => [it.value, it.required, it.className])).toEqual([
        "",
        required,
        shape === "secret" ? "masked" : "",
      ]);
      await input.fill("typed");
    }
    expect(await form.evaluate((it) => it.scrollWidth - it.clientWidth)).toBe(0);
    await fitsPhone(page);
  }
});

test("a Telegram account is paired with the code on the page, and unpaired", async ({ page }) => {
  await openForm(page, "telegram");
  const write = await telegram(page);
  const card = page.getByRole("region", { name: "telegram" });
  await sees(card, /Listening as .*tea_bot/);
  await press(card, "Pair an account");
  write("Mei", await card.getByRole("status").innerText());
  await sees(card, "Mei");
  await press(card, "Unpair");
  await press(page.getByRole("dialog"), "Unpair");
  await sees(card, "The agent ignores everyone");
});

test("a kind with a hook shows the address at which the host answers its service", async ({ home, page }) => {
  const url = await service(() => [200, { display_phone_number: "+1 555 0100" }]);
  const form = await openForm(page, "whatsapp");
  await form.getByLabel("Name").fill("Shop");
  await sees(form, `${home.origin}/hooks/channels/shop`);
  await form.getByLabel("Phone number ID").fill("not digits");
  await form.getByLabel("Access token").fill("the-access-token");
  await form.getByLabel("App secret").fill("the-secret-of-the-app");
  await form.getByLabel("Verify token").fill("the-verify-token");
  await form.getByLabel("API address").fill(url);
  await press(form, "Save");
  await sees(form.getByRole("alert"), "has only digits");
  await form.getByLabel("Phone number ID").fill("1234");
  await press(form, "Save");

  const card = page.getByRole("region", { name: "shop" });
  await sees(card, /^Listening as/);
  await sees(card, "needs a public HTTPS address");
  const challenge = "hub.mode=subscribe&hub.verify_token=the-verify-token&hub.challenge=42";
  expect(await (await fetch(`${await copied(page, card)}?${challenge}`)).text()).toBe("42");
  await home.abide("config", "set", "server.public_origin", "https://abide.example.com");
  await sees(card, "https://abide.example.com/hooks/channels/shop");
  await press(card, "Pair an account");
  await sees(card, "once the service has been given the hook address");
  await press(card, "Set-up steps");
  await sees(page.getByRole("dialog"), "After the channel is added");
  await fitsPhone(page);
  await accessible(page);
});

test("a paused channel takes accounts by id, and once started pairs with its own prefix", async ({
  home,
  page,
}) => {
  const url = await service(() => [200, { ok: false, error: "invalid_auth" }]);
  const keys = { key: "xoxb-of-the-test", app_token: "xapp-of-the-test" };
  await home.command({ set_channel: { kind: "slack", paused: true, url, ...keys } });
  await page.goto("/channels");
  await press(page, "Add a person");
  await sees(page, "Add or start one first");

  const form = await openForm(page, "slack");
  await form.getByLabel("Bot token").fill("xoxb-another-one");
  await form.getByLabel("App-level token").fill(keys.app_token);
  await form.getByLabel("API address").fill(`${url}/api`);
  await form.getByLabel("Replace its settings and keys").check();
  await press(form, "Save");
  const card = page.getByRole("region", { name: "slack" });
  await sees(card, `${url}/api`);
  await sees(card, /^Paused$/);
  expect(await card.getByRole("link").allTextContents()).toEqual([
    "CHANNEL_SLACK",
    "CHANNEL_SLACK_APP_TOKEN",
  ]);
  expect(await card.getByRole("button", { name: "Pair an account" }).count()).toBe(0);

  await press(card, "Allow an account by its id");
  await form.getByLabel("Account id").fill("U01234567");
  await form.getByLabel("Whose it is").fill(" ");
  await press(form, "Allow");
  await sees(form.getByRole("alert"), "A person's name is");
  await form.getByLabel("Whose it is").fill("Dana");
  await press(form, "Allow");
  await sees(card, /U01234567 · Dana/);

  await press(card, "Start");
  await sees(card, "Not connected");
  await press(card, "Pair an account");
  await sees(card.getByRole("status"), /^!start \S+$/);
  await fitsPhone(page);
  await accessible(page);
  await press(card, "Pause");
  await sees(card, /^Paused$/);
  expect((await home.query<ChannelsAnswer>("channels")).channels).toMatchObject([{ paused: true }]);
});

test("a kind that only sends has nobody to pair, and shows a switch that is on", async ({ home, page }) => {
  const url = await service(() => [200]);
  const form = await openForm(page, "webhook");
  await form.getByLabel("Receiver", { exact: true }).fill(url);
  await form.getByLabel("Signing key").fill("a key for the test");
  await form.getByRole("checkbox").check();
  await press(form, "Save");
  const card = page.getByRole("region", { name: "webhook" });
  await sees(card, "Sends only");
  await sees(card, /^Yes$/);
  expect(await card.getByRole("button", { name: /account/ }).count()).toBe(0);
  const { channels } = await home.query<ChannelsAnswer>("channels");
  expect(channels.map(({ settings }) => settings)).toEqual([{ url, idempotent: "true" }]);
});

test("a person is paired, given a grant, unpaired and forgotten", async ({ home, page }) => {
  await openForm(page, "telegram");
  const write = await telegram(page);
  await sees(page, /Listening as/);

  await press(page, "Add a person");
  await page.getByLabel("Name").fill(" ");
  await press(page, "Make a code");
  await sees(page.getByRole("alert"), "A person's name is");
  await page.getByLabel("Name").fill("Dana");
  await press(page, "Make a code");
  await sees(page, "speaks as Dana");
  write("Dee", await page.getByRole("dialog").getByRole("status").innerText());
  await press(page, "Close");
  const card = page.getByRole("group", { name: "Dana" });
  await sees(card, "Dee");

  await press(card, "New grant");
  await page.getByLabel("On", { exact: true }).fill("https://example.com");
  await press(page, "Save");
  await sees(card, "https://example.com");
  await fitsPhone(page);
  await accessible(page);
  await press(page, "Unpair");
  await press(page.getByRole("dialog"), "Unpair");
  await card.getByText("Dee").waitFor({ state: "detached" });
  await press(card, "Forget");
  await press(page.getByRole("dialog"), "Forget");
  await sees(page, "Erased.");
  expect(await home.abide("people")).not.toContain("Dana");
});
