import axe from "axe-core";
import type { Page } from "playwright-core";
import { expect } from "vitest";

/** axe finds nothing serious in the page as it is now, in either theme. */
export async function accessible(page: Page): Promise<void> {
  await page.evaluate(axe.source);
  for (const colorScheme of ["dark", "light"] as const) {
    await page.emulateMedia({ colorScheme });
    const { violations } = await page.evaluate<axe.AxeResults>("axe.run({ resultTypes: ['violations'] })");
    const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
    expect
      .soft(
        serious.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`)),
        page.url(),
      )
      .toEqual([]);
  }
}
