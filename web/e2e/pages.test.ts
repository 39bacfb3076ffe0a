import { expect } from "vitest";
import { fitsPhone, press, sees, test } from "./fixture";
import { gate } from "./model";

test("every page fits a phone, in Chinese too, and shows no error", async ({ browser, home }) => {
  home.model.replies = [{ calls: [["exec", { command: `echo ${"wide".repeat(80)}` }]] }, { say: ["Done."] }];
  const run = await home.ask("Something wide");
  const page = await home.signIn(browser, { locale: "zh-CN", viewport: { width: 375, height: 700 } });
  await page.getByRole("heading", { name: "总览" }).waitFor();
  const paths = await page
    .locator(".sidebar nav a")
    .evaluateAll((links) => links.map((link) => link.getAttribute("href")!));
  for (const path of [
    ...paths,
    ...["", "/tree", "/changes", "/evidence", "/time", "/lines"].map((tab) => `/runs/${run}${tab}`),
  ]) {
    await page.goto(path);
    await page.locator("main:has(h1):not(:has(.loading))").waitFor();
    const found = [
      path,
      await page.getByRole("alert").allTextContents(),
      await page.evaluate(() => document.documentElement.scrollWidth),
    ];
    expect(found).toEqual([path, [], 375]);
  }
});

test("a limit is changed and lifted, and a bad import changes nothing", async ({ home, page }) => {
  await page.goto("/budgets");
  const card = page.getByRole("region", { name: "budget.day.usd" }).first();
  for (const [typed, shown] of [
    ["12.5", "$12.50"],
    ["", "no limit"],
  ] as const) {
    await press(card, "Edit");
    await page.getByRole("spinbutton").fill(typed);
    await press(page, "Save");
    await sees(card, shown);
  }
  await page.goto("/settings");
  await press(page, "Import");
  await page.getByLabel("TOML").fill("no.such.key = 1");
  await press(page.getByRole("dialog"), "Import");
  await page.getByRole("alert").waitFor();
  expect(await page.getByLabel("TOML").inputValue()).toBe("no.such.key = 1");
  await page.keyboard.press("Escape");

  const row = page.getByRole("form", { name: "budget.day.tokens" });
  await row.getByRole("spinbutton").fill("123456");
  await press(row, "Save");
  await sees(row, "Reset");
  expect(await home.abide("config", "get", "budget.day.tokens")).toBe("123456");
  await press(page, "Export");
  await sees(page.getByRole("dialog"), "123456");
});

test("stop everything ends a run, and holds until it is lifted", async ({ home, page }) => {
  home.model.replies = [{ say: ["Working", gate()[0]] }];
  await home.abide("ask", "Work for ever", "--detach");
  await sees(page.getByRole("region", { name: "Running now" }), "Work for ever");
  await press(page, "Stop everything");
  await sees(page.getByRole("region", { name: "Recent runs" }), "Stopped");
  await page.goto("/controls");
  await press(page, "Lift");
  await sees(page, "Nothing is on hold");
  expect(await page.locator('.stages [data-reached="false"]').count()).toBe(0);
});

test("the agent's instructions reach the model, and its run is found and verified", async ({
  home,
  page,
}) => {
  await page.goto("/agents");
  await page.getByRole("link", { name: "Edit" }).click();
  await page.getByLabel("Standing instructions").fill("Answer in haiku.");
  await press(page, "Save");
  await sees(page, "Saved");
  home.model.replies = [{ say: ["Old pond."] }, { say: ["New moon."] }];
  await home.ask("First");
  await home.ask("Second");
  expect(home.model.requests[0]).toContain("Answer in haiku.");

  await page.goto("/runs");
  await page.getByRole("searchbox").pressSequentially("pond");
  await expect
    .poll(() => page.locator("td.main a").allTextContents(), { timeout: 20_000 })
    .toEqual(["First"]);
  await page.goto("/ledger?kind=run_ended");
  await press(page, "Verify the chain");
  await sees(page, "The chain is intact");
  expect(await page.locator(".lines details").count()).toBe(2);
});

test("a grant is given by keyboard alone, and revoked", async ({ home, page }) => {
  await page.goto("/grants");
  const opener = page.getByRole("button", { name: "New grant" });
  await opener.press("Enter");
  await page.keyboard.press("Tab");
  await page.keyboard.type("https://*.example.com");
  await page.keyboard.press("Enter");
  const row = page.locator(".items > div", { hasText: "https://*.example.com" });
  await sees(row, "Read from the web");
  await opener.and(page.locator(":focus")).waitFor();
  await press(row, "Revoke");
  await press(page.getByRole("dialog"), "Revoke");
  await row.waitFor({ state: "detached" });
  expect(await home.abide("query", '"grants"')).not.toContain("example.com");
});

test("a token total says that estimated calls are not in its split", async ({ home, page }) => {
  home.model.replies = [{ say: ["Counted."] }, { say: ["Not counted."], usage: {} }];
  await home.ask("One");
  await home.ask("Two");
  await page.goto("/cost");
  await sees(page.locator(".stats"), "100 in · 10 out");
  await sees(page.locator(".stats"), "Includes estimated calls (1)");
  await fitsPhone(page);
});
