import { expect } from "vitest";
import { follow, sees, test } from "./fixture";

test("a refusal's remedy is a link, and no command", async ({ page }) => {
  await page.goto("/runs/run_none");
  await sees(page, "There is no run run_none.");
  expect(await page.getByRole("main").innerText()).not.toContain("abide view");

  await follow(page, "See the list");

  expect(new URL(page.url()).pathname).toBe("/runs");
});
