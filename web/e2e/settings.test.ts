import { execFileSync } from "node:child_process";
import { expect } from "vitest";
import type { GrantsAnswer, Setting } from "../src/wire/schema";
import { accessible } from "./axe";
import { fitsPhone, press, sees, test } from "./fixture";

test("the common settings come first, the rest by group, and each has a title in both languages", async ({
  browser,
  home,
  page,
}) => {
  await page.goto("/settings");
  const zone = page.getByRole("region", { name: "Common" }).getByRole("form", { name: "Time zone" });
  await zone.getByRole("combobox").selectOption("Europe/Berlin");
  await press(zone, "Save");
  await zone.getByRole("button", { name: "Save" }).waitFor({ state: "detached" });
  expect(await home.abide("config", "get", "time_zone")).toBe("Europe/Berlin");
  expect(await page.getByRole("form").count()).toBeLessThan(8);
  await page.getByText("Commands", { exact: true }).click();
  await sees(page, "Where commands run");
  await fitsPhone(page);
  await accessible(page);
  await page.goto("/settings?search=isolation.environment");
  await sees(page, "Where commands run");
  await expect.poll(() => page.locator(".setting strong").allTextContents()).toEqual(["Where commands run"]);

  const { settings } = await home.query<{ settings: Setting[] }>({ settings: {} });
  const chinese = await home.signIn(browser, { locale: "zh-CN" });
  await chinese.goto("/settings");
  await sees(chinese, "常用");
  for (const group of await chinese.locator(".tight summary").all()) await group.click();
  const shown = chinese.locator(".setting strong");
  await shown.nth(settings.length - 1).waitFor();
  expect((await shown.allTextContents()).filter((title) => !/\p{Script=Han}/u.test(title))).toEqual([]);
  await chinese.getByRole("main").getByRole("searchbox").fill("时区");
  await shown.nth(1).waitFor({ state: "detached" });
  await sees(chinese, /^时区$/);
  await sees(chinese, "预算按这个时区开始新的一天");
});

test("a secret is allowed from its own row, for a site and for commands", async ({ home, page }) => {
  await home.command({ set_secret: { name: "GITHUB_TOKEN", value: "the-token-value" } });
  await page.goto("/secrets?name=github_token");
  const [row, dialog] = [page.locator(":focus[aria-current=true]"), page.getByRole("dialog")];
  await press(row, "Allow");
  await dialog.getByLabel("Site").fill("api.example.com/user/repos");
  await press(dialog, "Allow");
  const own = page.getByRole("group", { name: "GITHUB_TOKEN" }).first();
  await sees(own, "https://api.example.com");
  await press(own, "Allow");
  await dialog.getByLabel("Where").selectOption({ label: "In commands" });
  await sees(dialog, "gets the value itself");
  await press(dialog, "Allow");
  await dialog.waitFor({ state: "detached" });
  await fitsPhone(page);
  await accessible(page);
  const { grants } = await home.query<GrantsAnswer>("grants");
  expect(
    grants
      .map(({ terms }) => `${terms.right} ${terms.object}`)
      .filter((it) => it.startsWith("secret"))
      .toSorted(),
  ).toEqual(["secret_proxy GITHUB_TOKEN@https://api.example.com", "secret_release GITHUB_TOKEN"]);
});

test("a token is made, opens its one entrance, and is revoked", async ({ home, page }) => {
  await page.goto("/secrets");
  await press(page, "New token");
  const dialog = page.getByRole("dialog");
  await dialog.getByLabel("Name").fill("webui");
  await press(dialog, "Save");
  await sees(dialog, `${home.origin}/v1`);
  const headers = { authorization: `Bearer ${await dialog.getByText(/^abide_/).innerText()}` };
  const status = async (path: string): Promise<number> =>
    (await fetch(home.origin + path, { headers })).status;
  expect(await Promise.all(["/v1/models", "/api/backup", "/api/import"].map(status))).toEqual([
    200, 403, 403,
  ]);
  await fitsPhone(page);
  await accessible(page);
  await press(dialog, "Close");
  await press(page.getByRole("group", { name: "webui" }), "Revoke");
  await press(dialog, "Revoke");
  await dialog.waitFor({ state: "detached" });
  expect(await status("/v1/models")).toBe(401);
});

test("a backup takes one click, is downloaded, and has the key only if asked", async ({ home, page }) => {
  await page.goto("/backups");
  const files = async (): Promise<string> => {
    await press(page, "Back up now");
    await sees(page, "The backup is made");
    const download = page.waitForEvent("download");
    await page.getByRole("link", { name: "Download" }).click();
    expect((await download).suggestedFilename()).toMatch(/^abide-\w+\.tar\.gz$/);
    return execFileSync("tar", ["tzf", await (await download).path()], { encoding: "utf8" });
  };
  await sees(page, "each API key, bot token and sign-in must be entered again");
  expect(await files()).toMatch(/^backup\.json\nabide\.db\n/);
  await page.getByLabel("Include the key").check();
  await sees(page, "can then read every secret");
  expect(await files()).toContain("master.key");
  expect((await fetch(`${home.origin}/api/backup`)).status).toBe(401);
  await fitsPhone(page);
  await accessible(page);
});

test("a folder that no backup could go to is refused", async ({ home, page }) => {
  await page.goto("/backups");
  const row = page.getByRole("form", { name: "backup.folder" });
  const file = home.file("a-file", "");
  await row.getByRole("textbox").fill(`${file}/backups`);
  await press(row, "Save");
  await sees(row.getByRole("alert"), "is not a folder");
  expect(await home.abide("config", "get", "backup.folder")).toBe("none");
  await row.getByRole("textbox").fill(`${file}-backups`);
  await press(row, "Save");
  await sees(page.getByRole("group", { name: "Latest backup" }), "a-file-backups");
});

test("a backup is taken, and after its restore the gap is shown and held work is released", async ({
  home,
  page,
}) => {
  await home.command({ apply_preset: { preset: "cautious" } });
  home.model.replies = [{ calls: [["write", { path: "a.txt", content: "x" }]] }];
  await home.abide("ask", "Write it", "--detach");
  await expect.poll(() => home.abide("approvals"), { timeout: 20_000 }).toContain("write");
  const file = `${home.file("backups/keep", "")}.tar.gz`;
  await page.goto("/backups");
  await page.getByText("Save it somewhere else").click();
  await page.getByLabel("Full path").fill(file);
  await press(page, "Back up now");
  await sees(page, "The backup is made");
  await home.kill();
  await home.abide("restore", file, "--replace");
  await home.serve();
  await page.goto(/http\S+/.exec(await home.abide("open", "--print"))![0]);
  await sees(page, "Needs you");
  await page.goto("/backups");
  await sees(page.getByRole("region", { name: "Gaps" }), "After ledger line");
  const held = page.getByRole("region", { name: "Held since the restore" });
  await sees(held, "Write it");
  await fitsPhone(page);
  await accessible(page);
  await press(held, "Release");
  await press(page.getByRole("dialog"), "Release");
  await held.waitFor({ state: "detached" });
});

test("a bad import changes nothing, and an export has what was set", async ({ home, page }) => {
  await page.goto("/settings");
  await press(page, "Import");
  await page.getByLabel("TOML").fill("no.such.key = 1");
  await press(page.getByRole("dialog"), "Import");
  await page.getByRole("alert").waitFor();
  expect(await page.getByLabel("TOML").inputValue()).toBe("no.such.key = 1");
  await page.keyboard.press("Escape");
  await press(page, "Discard and close");
  await page.goto("/settings?search=budget.day.tokens");

  const row = page.getByRole("form", { name: "budget.day.tokens" });
  await row.getByRole("spinbutton").fill("123456");
  await press(row, "Save");
  await sees(row, "Reset");
  expect(await home.abide("config", "get", "budget.day.tokens")).toBe("123456");
  await press(page, "Export");
  await sees(page.getByRole("dialog"), "123456");
});
