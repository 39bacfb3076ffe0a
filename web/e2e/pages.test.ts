import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect } from "vitest";
import type { Evaluation } from "../src/wire/schema";
import { accessible } from "./axe";
import { test } from "./fixture";

const TOOL =
  "/** Counts. @managed count @expose model, workbench */\nexport function count(input: { by: number }): number { return input.by; }\n";

test(
  "every page fits a phone and passes axe, in Chinese, unfolded and with data",
  { timeout: 300_000 },
  async ({ browser, home }) => {
    await home.abide("model", "price", "scripted", "--input", "10", "--output", "0");
    const tasks = [{ title: "Water the fern" }];
    home.model.replies = [
      {
        calls: [
          ["call", { name: "plan", args: { action: "add", tasks } }],
          ["describe", { name: "tea" }],
          ["exec", { command: `echo ${"wide".repeat(80)} | tee notes.md` }],
          ["remember", { text: "The fern likes shade." }],
        ],
      },
    ];
    home.model.otherwise = () => ({ say: ["4"] });
    const server = home.file(
      "server/notes.mjs",
      readFileSync(join(import.meta.dirname, "notes.mjs"), "utf8"),
    );
    await home.command({
      set_server: {
        label: "notes",
        config: { transport: { stdio: { command: [process.execPath, server] } } },
      },
    });
    await home.command({ check_server: { label: "notes" } });
    await home.abide(
      "skill",
      "install",
      dirname(home.file("tea/SKILL.md", "---\nname: tea\ndescription: Makes tea.\n---\nWarm the pot.\n")),
    );
    await home.abide("program", "adopt", home.file("count.ts", TOOL), "--no-tsc");
    await home.abide("grant", "add", "send", "https://example.com");
    await home.command({ create_agent: { name: "fern", description: "Looks after plants." } });
    const run = await home.ask("Plan the day");
    const cases = ["one", "two"].map((name) => ({
      name,
      inputs: [{ say: "2 + 2?" }],
      outcomes: [{ reply: "4" }],
    }));
    await home.command({ set_suite: { suite: { name: "sums", cases } } });
    await home.command({
      evaluate: { evaluation: { suites: ["sums"], candidate: { instructions: "Be brief." }, repeats: 1 } },
    });
    await home.command({ create_trial: { name: "terse" } });
    const latest = async (): Promise<Evaluation | undefined> =>
      (await home.query<{ evaluations: Evaluation[] }>({ evaluations: {} })).evaluations[0];
    await expect.poll(async () => (await latest())?.conclusion, { timeout: 60_000 }).toBeTruthy();

    const page = await home.signIn(browser, { locale: "zh-CN", viewport: { width: 375, height: 800 } });
    const loaded = page.locator("main:has(h1):not(:has(.loading))");
    const linked = (where: string): Promise<string[]> =>
      page.locator(`${where} a`).evaluateAll((links) => links.map((link) => link.getAttribute("href")!));
    await page.locator(".conversation").first().waitFor({ state: "attached" });
    const paths = new Set(await linked(".sidebar"));
    for (const area of await linked(".sidebar nav")) {
      await page.goto(area);
      await loaded.waitFor();
      for (const tab of await linked(".tabs.area")) paths.add(tab);
    }
    for (const path of [
      ...paths,
      ...["", "/tree", "/changes", "/evidence", "/time", "/lines"].map((tab) => `/runs/${run}${tab}`),
      "/files?preview=notes.md",
      "/welcome",
      "/cost?budget=budget.day.usd",
      "/skills/tea",
      "/grants?right=send",
      "/programs?function=count",
      "/programs/edit?from=blueprint",
      "/programs/edit?from=default",
      "/trials?suite=sums",
      "/trials/terse",
      `/evaluations/${(await latest())!.id}`,
      `/compare?a=${run}`,
      "/growth?agent=fern",
    ]) {
      await page.goto(path);
      await loaded.waitFor();
      await page.locator("details").evaluateAll((all) => all.forEach((it) => it.setAttribute("open", "")));
      await loaded.waitFor();
      await accessible(page);
      const width = await page.evaluate(() => document.documentElement.scrollWidth);
      expect([path, await page.getByRole("alert").allTextContents(), width]).toEqual([path, [], 375]);
    }
  },
);
