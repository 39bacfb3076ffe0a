import { expect } from "vitest";
import { follow, press, sees, test } from "./fixture";

test("a refusal's remedy is a link, and no command", async ({ page }) => {
  await page.goto("/runs/run_none");
  await sees(page, "There is no run run_none.");
  expect(await page.getByRole("main").innerText()).not.toContain("abide view");

  await follow(page, "See the list");

  expect(new URL(page.url()).pathname).toBe("/runs");
});

test("a schedule whose run has met a limit leads to that limit", async ({ home, page }) => {
  await home.abide("config", "set", "budget.day.calls", "1");
  home.model.replies = [{ say: ["Hello."] }];
  await home.ask("hi");
  await home.abide("schedule", "add", "Water.", "--cron", "0 0 1 1 *");
  await page.goto("/schedules");
  const card = page.getByRole("region", { name: "Water." });

  await press(card, "Fire now");

  await card.locator(".remedy").getByRole("link").click();
  await page.waitForURL((url) => url.href.includes("budget.day.calls"));
});
