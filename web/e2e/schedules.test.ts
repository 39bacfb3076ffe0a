import { createHmac } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Locator, Page } from "playwright-core";
import { expect } from "vitest";
import type { Source } from "../src/wire/schema";
import { accessible } from "./axe";
import { fitsPhone, follow, press, sees, test } from "./fixture";
import type { Home } from "./home";

const YEARLY = { schedule: { cron: "0 8 1 1 *" } };

const sources = async (home: Home): Promise<Source[]> =>
  (await home.query<{ sources: Source[] }>("sources")).sources;
const when = (page: Page): Locator => page.getByLabel("When", { exact: true });
const forecast = (page: Page): Locator => page.getByRole("dialog").getByRole("status").first();

async function save(page: Page): Promise<void> {
  await press(page, "Save");
  await page.getByRole("dialog").waitFor({ state: "detached" });
}

test("weekdays at eight are at eight in the browser's zone, and are shown before saving", async ({
  browser,
  home,
}) => {
  await home.abide("config", "set", "time_zone", "UTC");
  const page = await home.signIn(browser, { timezoneId: "Europe/Berlin" });
  await page.goto("/schedules");
  await press(page, "Add");
  await page.getByLabel("What to do").fill("Sum up my notes");
  await when(page).selectOption("weekly");
  await sees(forecast(page), "Every weekday at 08:00 · Europe/Berlin");
  const shown = await forecast(page)
    .locator("time")
    .evaluateAll((all) => all.map((it) => Date.parse(it.getAttribute("datetime")!)));
  await accessible(page);
  await fitsPhone(page);
  await save(page);

  const { next } = (await sources(home))[0]!;
  expect(shown).toEqual(next);
  const inBerlin = next.map((at) =>
    new Date(at).toLocaleString("en-GB", {
      timeZone: "Europe/Berlin",
      weekday: "short",
      hour: "2-digit",
      minute: "2-digit",
    }),
  );
  expect(inBerlin.toSorted()).toEqual(["Fri 08:00", "Mon 08:00", "Thu 08:00", "Tue 08:00", "Wed 08:00"]);
  expect(await home.abide("schedule", "list")).toMatch(
    /Every weekday at 08:00, Europe\/Berlin.* 08:00 CES?T/,
  );
  const card = page.getByRole("region", { name: "Sum up my notes" });
  await sees(card, "Every weekday at 08:00 · Europe/Berlin");

  await press(card, "Edit");
  await page.getByLabel("Fri").uncheck();
  await page.getByLabel("Sun").check();
  await page.getByLabel("Time zone").selectOption("Asia/Tokyo");
  await save(page);
  await sees(card, "Every Monday, Tuesday, Wednesday, Thursday and Sunday at 08:00 · Asia/Tokyo");
  await press(card, "Pause");
  await sees(card, "The owner paused it.");
  await press(card, "Resume");
  await sees(card, /^Next: .* 0[01]:00$/);
  await press(card, "Remove");
  await press(page.getByRole("dialog"), "Remove");
  await sees(page, "Nothing is scheduled");
  await page.close();
});

test("each picker makes its rule, and shows it again in an edit", async ({ home, page }) => {
  await home.command({ add_source: { task: "Water.", trigger: YEARLY } });
  await page.goto("/schedules");
  const card = page.getByRole("region", { name: "Water." });
  await press(card, "Edit");
  await page.getByLabel("Cron line").fill("at eight");
  await sees(page.getByRole("alert"), "is not a cron line");
  for (const [way, fields, words] of [
    ["daily", { "Time of day": "21:05" }, "Every day at 21:05"],
    ["monthly", { "Day of the month": "L" }, "On the last day of every month at 21:05"],
    ["every", { Every: "45", Unit: "1" }, "Every 45 minutes"],
    ["every", { Every: "6", Unit: "60" }, "Every 6 hours"],
    ["cron", { "Cron line": "0 8 1 6 *" }, "in June"],
  ] as const) {
    await when(page).selectOption(way);
    for (const [label, value] of Object.entries(fields)) {
      const field = page.getByLabel(label, { exact: true });
      await (/Unit|month/.test(label) ? field.selectOption(value) : field.fill(value));
    }
    await sees(forecast(page), words);
    await save(page);
    await sees(card, words);
    await press(card, "Edit");
    expect(await when(page).inputValue()).toBe(way);
    for (const [label, value] of Object.entries(fields))
      expect(await page.getByLabel(label, { exact: true }).inputValue()).toBe(value);
  }
});

test("a reminder that has fired still shows what was said", async ({ home, page }) => {
  home.model.replies = [{ say: ["Time to call Dana."] }];
  await page.goto("/schedules");
  await press(page, "Add");
  await page.getByLabel("What to do").fill("Remind me of Dana");
  await when(page).selectOption("alarm");
  await page.getByLabel("Date and time").fill("2001-01-01T08:00");
  await sees(page.getByRole("alert"), "would never fire");
  await page.getByLabel("Date and time").fill("2099-01-01T08:00");
  await sees(forecast(page), /2099.*08:00/);
  await save(page);
  await press(page, "Fire now");
  const past = page.getByRole("region", { name: "Past reminders" });
  await sees(past, "Time to call Dana.");
  await follow(past, "Open in chat");
  await sees(page.getByRole("log"), "Time to call Dana.");
});

test("a schedule's card shows each result, and why a run failed", async ({ home, page }) => {
  await home.command({ add_source: { task: "Water.", trigger: YEARLY } });
  await page.goto("/schedules");
  const card = page.getByRole("region", { name: "Water." });
  await press(card, "Fire now");
  await sees(card, "Sent as written");
  // A schedule whose last run made calls is work, for which its text is no substitute.
  home.model.replies = [{ calls: [["exec", { command: "true" }]] }, { say: ["Watered."] }];
  await press(card, "Fire now");
  await sees(card, "Watered.");
  await press(card, "Fire now");
  await sees(card, /^Failed$/);
  await sees(card, "The script has ended");
  await card.getByText("Earlier results and details").click();
  await sees(card, "Watered.");
  await card.getByText("All its events").click();
  await sees(card, "Delivered");
  await accessible(page);
  await fitsPhone(page);
  await page.getByRole("region", { name: "Chats" }).getByRole("link", { name: "Water." }).click();
  await sees(page.getByRole("log"), "Watered.");
});

test("a double click on Save or Fire now is one action", async ({ home, page }) => {
  home.model.otherwise = () => ({ say: ["Watered."] });
  await page.goto("/schedules");
  await press(page, "Add");
  await page.getByLabel("What to do").fill("Water.");
  await sees(forecast(page), "Every day");
  await page.getByRole("button", { name: "Save" }).dblclick({ delay: 100 });
  await page.getByRole("button", { name: "Fire now" }).dblclick({ delay: 100 });
  await sees(page, "Watered.");
  expect((await sources(home)).map(({ firings }) => firings.length)).toEqual([1]);
});

test("a webhook's card shows what its requests led to, and that its secret is gone", async ({
  home,
  page,
}) => {
  const value = "a key for the test";
  await home.command({ set_secret: { name: "HOOK", value } });
  await page.goto("/schedules");
  await press(page, "Add");
  await page.getByLabel("What to do").fill("Review");
  await when(page).selectOption("webhook");
  await page.getByLabel("Secret that signs").selectOption("HOOK");
  await save(page);
  const card = page.getByRole("region", { name: "Review" });
  const url = await card.locator("code").innerText();
  const post = (body: string): Promise<Response> =>
    fetch(url, {
      method: "POST",
      body,
      headers: {
        "x-github-delivery": body,
        "x-hub-signature-256": `sha256=${createHmac("sha256", value).update(body).digest("hex")}`,
      },
    });
  home.model.replies = [{ say: ["It looks fine."] }];
  await post("1");
  await sees(card, "It looks fine.");
  await post("2");
  await sees(card, "The script has ended");

  await home.command({ revoke_secret: { name: "HOOK" } });
  await sees(card, "its secret HOOK is gone");
  expect(await home.abide("schedule", "list")).toContain("abide secret set HOOK");
  await accessible(page);
  await home.command({ set_secret: { name: "HOOK", value } });
  await card.getByText("is gone").waitFor({ state: "detached" });
});

test("a watch is added, and its card shows what a change led to", async ({ home, page }) => {
  home.model.otherwise = () => ({ say: ["Filed."] });
  await page.goto("/schedules");
  await press(page, "Add");
  await page.getByLabel("What to do").fill("File it");
  await when(page).selectOption("watch");
  await page.getByLabel("File or folder").fill("scan.txt");
  await save(page);
  await sees(page, "When scan.txt changes");
  const watching = (): Promise<string> => home.abide("query", '{"ledger":{"kind":"source_watching"}}');
  await expect.poll(watching, { timeout: 20_000 }).toContain("source_watching");
  writeFileSync(join(home.workspace, "scan.txt"), "A bill.");
  await sees(page.getByRole("region", { name: "File it" }), "Filed.");
});

test("a follow-up is withdrawn, and a kept one leads to the line that closed it", async ({ home, page }) => {
  for (const thing of ["tea", "rice"]) {
    home.model.replies = [
      {
        calls: [
          ["call", { name: "alarm", args: { in_minutes: 10, task: `Say that the ${thing} is ready` } }],
        ],
      },
      { say: ["I will."] },
    ];
    await home.ask(`Remind me of the ${thing}`);
  }
  home.model.replies = [{ say: ["The tea is ready."] }];
  await page.goto("/schedules");
  await press(page.getByRole("region", { name: "tea is ready" }), "Fire now");
  await page.getByText("Finished follow-ups").click();
  await page.getByRole("link", { name: "Done" }).last().click();
  await page.waitForURL(/ledger\?line=\d+/);

  // A pause holds the firing, so the reminder is owed with no card left to show it.
  await home.command({ control: { target: "home", action: "pause" } });
  await page.goBack();
  await press(page, "Fire now");
  const open = page.getByRole("region", { name: "Follow-ups", exact: true });
  await sees(open, /Deliver:.*rice is ready/);
  await accessible(page);
  await press(open, "Withdraw");
  await page.getByLabel("Reason").fill("I ate it");
  await press(page.getByRole("dialog"), "Withdraw");
  await open.waitFor({ state: "detached" });
  await page.getByText("Finished follow-ups").click();
  await sees(page, "I ate it");
});
