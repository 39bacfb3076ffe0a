import { expect } from "vitest";
import { press, sees, test } from "./fixture";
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

test("a bad import changes nothing, and an export has what was set", async ({ home, page }) => {
  await page.goto("/settings");
  await press(page, "Import");
  await page.getByLabel("TOML").fill("no.such.key = 1");
  await press(page.getByRole("dialog"), "Import");
  await page.getByRole("alert").waitFor();
  expect(await page.getByLabel("TOML").inputValue()).toBe("no.such.key = 1");
  await page.goto("/settings?search=budget.day.tokens");

  const row = page.getByRole("form", { name: "budget.day.tokens" });
  await row.getByRole("spinbutton").fill("123456");
  await press(row, "Save");
  await sees(row, "Reset");
  expect(await home.abide("config", "get", "budget.day.tokens")).toBe("123456");
  await press(page, "Export");
  await sees(page.getByRole("dialog"), "123456");
});
