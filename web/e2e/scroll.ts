// Scrolls through a run of 2,000 turns in Chromium, and prints the times between frames.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Home, launchBrowser } from "./home";
import type { Reply } from "./model";

const TURNS = 2000;
const FRAMES = 600;

const home = await Home.create();
const browser = await launchBrowser();
try {
  home.model.replies = Array.from({ length: TURNS }, (_, index): Reply => {
    const path = `${index}.txt`;
    writeFileSync(join(home.workspace, path), "line\n".repeat(1 + (index % 6)));
    return {
      say: [`Step **${index + 1}** reads \`${path}\`.`],
      calls: index + 1 < TURNS ? [["read", { path }]] : [],
    };
  });
  const run = await home.ask("Read every file");
  const page = await home.signIn(browser);

  for (const [name, turn, pixels] of [
    ["reading", 1, 40],
    ["flinging", 500, 400],
  ] as const) {
    await page.goto(`/runs/${run}?turn=${turn}`);
    await page.getByRole("article", { name: `Turn ${turn}`, exact: true }).waitFor();
    const times = await page.evaluate(
      async ({ frames, step }) => {
        const gaps: number[] = [];
        let last = await new Promise<number>(requestAnimationFrame);
        while (gaps.length < frames) {
          scrollBy(0, step);
          const now = await new Promise<number>(requestAnimationFrame);
          gaps.push(now - last);
          last = now;
        }
        return gaps.sort((a, b) => a - b);
      },
      { frames: FRAMES, step: pixels },
    );
    const at = (share: number): string => times[Math.ceil(share * FRAMES) - 1]!.toFixed(1);
    const drawn = await page.getByRole("article").count();
    console.log(
      `${name}, ${pixels} px a frame: median ${at(0.5)} ms, p95 ${at(0.95)} ms, p99 ${at(0.99)} ms, worst ${at(1)} ms; ${drawn} turns drawn`,
    );
  }
} finally {
  await browser.close();
  await home.remove();
}
