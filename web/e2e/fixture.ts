import type { Browser, Locator, Page } from "playwright-core";
import { expect, test as base } from "vitest";
import { Home, launchBrowser } from "./home";

/** Each test has its own home and a signed-in page, which may throw nothing and ask no other host. */
export const test = base.extend<{ browser: Browser; home: Home; page: Page }>({
  browser: [
    async ({}, provide) => {
      const browser = await launchBrowser();
      await provide(browser);
      await browser.close();
    },
    { scope: "file" },
  ],
  home: async ({}, provide) => {
    const home = await Home.create();
    await provide(home);
    await home.remove();
  },
  page: async ({ browser, home }, provide) => {
    const page = await home.signIn(browser);
    const faults: string[] = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on(
      "request",
      (request) =>
        [home.origin, "data:", "blob:"].some((own) => request.url().startsWith(own)) ||
        faults.push(request.url()),
    );
    await provide(page);
    await page.close();
    expect(faults).toEqual([]);
  },
});

export async function say(page: Page, text: string): Promise<void> {
  const box = page.getByRole("textbox", { name: "Message" });
  await box.fill(text);
  await box.press("Enter");
}

export function press(within: Page | Locator, name: string): Promise<void> {
  return within.getByRole("button", { name, exact: true }).click();
}

/** Waits until the text is shown, and fails if it never is. */
export function sees(within: Page | Locator, text: string | RegExp): Promise<void> {
  return within.getByText(text).filter({ visible: true }).first().waitFor();
}

/** The page as it is now needs no sideways scrolling on a phone. */
export async function fitsPhone(page: Page): Promise<void> {
  const desk = page.viewportSize()!;
  await page.setViewportSize({ width: 375, height: 700 });
  await expect.poll(() => page.evaluate(() => document.documentElement.scrollWidth)).toBe(375);
  await page.setViewportSize(desk);
}

export function follow(within: Page | Locator, name: string): Promise<void> {
  return within.getByRole("link", { name, exact: true }).click();
}
