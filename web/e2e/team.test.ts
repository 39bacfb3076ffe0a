import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Locator, Page } from "playwright-core";
import { expect } from "vitest";
import { fitsPhone, follow, press, say, sees, test } from "./fixture";
import { gate, type Reply } from "./model";
import { service } from "./service";

const write = (path: string, content: string): Reply => ({ calls: [["write", { path, content }]] });
const says = (text: string): Reply => ({ say: [text] });
const group = (page: Page, name: string): Locator => page.getByRole("group", { name, exact: true });

test("a mind is made, given its own model, budget and grant, renamed, paused and removed", async ({
  home,
  page,
}) => {
  await home.abide(
    "model",
    "add",
    "small",
    "--api",
    "openai-chat",
    "--url",
    home.modelUrl,
    "--model",
    "small",
  );
  await page.goto("/agents");
  await press(page, "New mind");
  const dialog = page.getByRole("dialog");
  await dialog.getByLabel("Name").fill("no spaces");
  await dialog.getByLabel("Standing instructions").fill("Be brief.");
  await press(page, "Create");
  await sees(page.getByRole("alert"), "letters, digits or hyphens");
  await dialog.getByLabel("Name").fill("scout");
  await press(page, "Create");
  await page.getByRole("heading", { name: "abide/scout" }).waitFor();

  await page.getByLabel("Name", { exact: true }).fill("finder");
  await press(page, "Save");
  await page.getByRole("heading", { name: "abide/finder" }).waitFor();
  await page.getByText("Its own budget").click();
  await page.getByText("Its own grants").click();
  for (const [key, value] of [
    ["model.default", "small"],
    ["model.effort", "low"],
    ["budget.day.calls", "7"],
  ] as const) {
    const row = page.getByRole("form", { name: key });
    await (key.startsWith("model")
      ? row.getByRole("combobox").selectOption(value)
      : row.getByRole("spinbutton").fill(value));
    await press(row, "Save");
    await sees(row, "Set for: abide/finder");
  }
  await press(page, "New grant");
  await page.getByLabel("On", { exact: true }).fill("https://example.com");
  await press(page.getByRole("dialog"), "Save");
  await sees(page.getByRole("region", { name: "Its own grants" }), "https://example.com");
  await fitsPhone(page);

  home.model.replies = [says("Found it.")];
  await page.goto("/chat");
  await page.getByLabel("Talk to").selectOption({ label: "abide/finder" });
  await fitsPhone(page);
  await say(page, "Find it");
  await sees(page, "Found it.");
  expect(JSON.parse(home.model.requests[0]!)).toMatchObject({ model: "small", reasoning_effort: "low" });
  expect(home.model.requests[0]).toContain("Be brief.");

  await page.goto("/agents");
  const tab = (name: string): Promise<void> => page.getByRole("link", { name, exact: true }).waitFor();
  await follow(page, "abide/finder Idle");
  await press(page.getByRole("region", { name: "abide/finder" }), "Pause");
  await tab("abide/finder Paused");
  await tab("abide Idle");
  await fitsPhone(page);
  await press(page, "Resume");
  await tab("abide/finder Idle");
  await page.getByText("Its own budget").click();
  await sees(page.getByRole("region", { name: "Its own budget" }), "1 / 7");
  await press(page, "Remove");
  await press(page.getByRole("dialog"), "Remove");
  await page.waitForURL(/agents$/);
  expect(await home.abide("agent", "list")).not.toContain("finder");
});

test("a new agent gets a channel and an alarm, which fires once", async ({ home, page }) => {
  await page.goto("/agents");
  await press(page, "New agent");
  await page.getByRole("dialog").getByLabel("Name").fill("bo");
  await press(page, "Create");
  await page.getByRole("heading", { name: "bo", exact: true }).waitFor();

  await page.goto("/channels");
  await press(page, "Add a chat service");
  await page.getByLabel("Kind").selectOption("webhook");
  await page.getByLabel("Signing key").fill("a key for the test");
  await page.getByLabel("Receiver", { exact: true }).fill(await service(() => [200]));
  await press(page, "Save");
  await press(page, "Route to another agent");
  await press(page, "Save");
  await page.getByRole("dialog").waitFor({ state: "detached" });
  expect(await home.query("channels")).toMatchObject({ channels: [{ agent: "bo" }] });
  await fitsPhone(page);

  home.model.replies = [says("Sunny.")];
  await follow(page, "Schedules");
  await press(page, "Add");
  await page.getByLabel("When", { exact: true }).selectOption("alarm");
  await page.getByLabel("What to do").fill("Report the weather");
  await page.getByLabel("Date and time").fill("2099-01-01T08:00");
  await page.getByText("More options").click();
  await page.getByLabel("Agent", { exact: true }).selectOption({ label: "bo" });
  await fitsPhone(page);
  await press(page, "Save");
  await press(page, "Fire now");
  await sees(page.getByRole("region", { name: "Past reminders" }), "Sunny.");
  await expect.poll(() => home.model.requests[0], { timeout: 20_000 }).toContain("You are bo");
});

test("a plan shows its tasks as they go, with their evidence, runs, changes and cost", async ({
  home,
  page,
}) => {
  const [held, release] = gate();
  const tasks = [
    { title: "Write the left half", delegate: { admit: { check: "grep -x left left.txt" } } },
    { title: "Join the halves", after: [1], delegate: { write: "create" } },
  ];
  const command = "cat left.txt > whole.txt; echo spoilt > left.txt";
  home.model.parts = {
    Build: [
      { calls: [["call", { name: "plan", args: { action: "add", tasks } }]] },
      ...["Under way.", "Half.", "Built."].map(says),
    ],
    Write: [write("left.txt", "left\n"), { say: [held, "Left is there."] }],
    Join: [{ calls: [["exec", { command }]] }, says("Joined.")],
  };
  await home.abide("model", "price", "scripted", "--input", "10", "--output", "0");
  await page.goto("/chat");
  await say(page, "Build it");
  await sees(page.getByRole("region", { name: "At work for this run" }), "Write the left half");
  await fitsPhone(page);
  await page.goto("/team");
  const [left, joined] = [group(page, "1. Write the left half"), group(page, "2. Join the halves")];
  await sees(left, "Claimed");
  await sees(joined, "Waiting");
  await sees(joined, "After 1");
  release();
  await sees(joined, "Finished");
  await sees(left, "$0.0020");
  await expect
    .poll(async () => (await home.query<{ active: unknown[] }>("status")).active, { timeout: 20_000 })
    .toEqual([]);
  const dollars = (calls: number): string => `$${(calls / 1000).toFixed(4)}`;
  const calls = home.model.requests.length;
  await sees(page.locator(".stats > div", { hasText: "planner's" }), dollars(calls - 4));
  await sees(page.locator(".stats > div", { hasText: "whole job's" }), dollars(calls));
  await fitsPhone(page);
  await follow(left, "Evidence");
  await sees(page.getByRole("dialog"), "verified by: check");
  await page.keyboard.press("Escape");

  await joined.getByRole("link", { name: /^abide\/helper/ }).click();
  await sees(page.getByRole("region", { name: "Task" }), "New files only");
  await sees(page.getByRole("region", { name: "Task" }), "Worktree");
  await sees(page, "1 changed file was discarded");
  await fitsPhone(page);
  await follow(page, "Tree");
  await expect
    .poll(() => page.locator(".branch > div > a").allTextContents(), { timeout: 20_000 })
    .toEqual(["Build it", "Write the left half", "Join the halves…"]);
  await fitsPhone(page);
  await follow(page, "Build it");
  await follow(page.getByRole("main"), "Evidence");
  await sees(page, "Task 2 was finished with");
  await sees(page, "Left is there.");
  await follow(page, "Open in chat");
  const handback = page.getByRole("region", { name: "Handback" }).first();
  await sees(handback, "its check passed");
  await fitsPhone(page);
  await follow(handback, "Sender's run");
  await follow(page.getByRole("main"), "Changes");
  await sees(page.locator('.diff [data-sign="+"]'), "left");
  await page.goto("/runs");
  await expect.poll(() => page.locator(".branch > .lucide").count(), { timeout: 20_000 }).toBe(2);
});

test("a delegate's approval is answered in the chat of the run that it works for", async ({ home, page }) => {
  const bodies: string[] = [];
  const url = await service((_, body) => (bodies.push(body), [200]));
  await home.abide("grant", "add", "fetch", url);
  home.model.parts = {
    Lead: [{ calls: [["delegate", { task: "Post the notice" }]] }, says("Sent off."), says("It is posted.")],
    Post: [{ calls: [["fetch", { url, body: "notice" }]] }, says("Posted.")],
  };
  await page.goto("/chat");
  await say(page, "Lead");
  const approval = page.getByRole("log").getByRole("region", { name: "Allow fetch?" });
  await sees(approval, "Asked by abide/helper-1 · Post the notice");
  await fitsPhone(page);
  await press(approval, "Allow once");
  await sees(page.getByRole("region", { name: "Handback" }), "Posted.");
  expect(bodies).toEqual(["notice"]);
});

test("signals show where they landed, who is waited for, and what is not read yet", async ({
  home,
  page,
}) => {
  const [held, release] = gate();
  await home.abide("agent", "create", "bo");
  await home.abide("agent", "create", "abide/scout");
  const question = { to: "bo", text: "What is the answer?", wait: true, timeout: 600 };
  const note = { to: "abide/scout", text: "Water the fern.\nIt is by the door.", kind: "note" };
  home.model.parts = {
    Ask: [
      {
        calls: [
          ["signal", note],
          ["signal", question],
        ],
      },
      says("Bo knows."),
    ],
    What: [{ say: [held, "Forty-two."] }],
  };
  await page.goto("/chat");
  await say(page, "Ask around");
  await sees(page, "Waits for a reply from bo");
  await sees(page.locator(".exchange > footer"), "Waits for bo");
  expect(await page.locator(".call .badge").allTextContents()).toEqual(["Queued", "Started a run"]);
  release();
  await sees(page, "bo replied");
  await sees(page, "Bo knows.");
  await fitsPhone(page);
  await follow(page.getByRole("region", { name: "Message" }), "Sender's run");
  await sees(page, "Started by abide");
  await follow(page, "Open in chat");
  await sees(page.getByRole("region", { name: "Message" }), "What is the answer?");
  expect(await page.locator(".message").count()).toBe(0);

  await page.goto("/team");
  await sees(page.getByRole("region", { name: "Between agents" }), "Forty-two.");
  await fitsPhone(page);
  await page.getByLabel("Recipient").selectOption({ label: "abide/scout" });
  await page.getByText("Forty-two.").waitFor({ state: "detached" });
  await sees(page, "Not read yet");
  await follow(page, "Whole text");
  await sees(page.getByRole("dialog"), "It is by the door.");
});

test("a checkpoint shows its diff, and is restored only after a confirmation", async ({ home, page }) => {
  const [kept, added] = [join(home.workspace, "kept.txt"), join(home.workspace, "blob")];
  writeFileSync(kept, "one\n-- two\n");
  home.model.replies = [
    write("kept.txt", "one\n++ three\n"),
    { calls: [["exec", { command: "printf '\\0' > blob" }]] },
    says("Changed."),
  ];
  await page.goto(`/runs/${await home.ask("Change the files")}`);
  await page.getByRole("link", { name: "See the change" }).first().click();
  const dialog = page.getByRole("dialog", { name: "What changed" });
  await sees(dialog.locator('[data-sign="-"]'), "-- two");
  await sees(dialog.locator('[data-sign="+"]'), "++ three");
  await fitsPhone(page);
  await press(dialog, "Restore");
  await sees(page, "All changes since are undone");
  await page.keyboard.press("Escape");
  await press(dialog, "Close");
  await follow(page.getByRole("main"), "Changes");
  await sees(page.locator(".file", { hasText: "blob" }), "not text");
  await fitsPhone(page);
  expect(existsSync(added)).toBe(true);

  await page.goto("/changes");
  await press(page.getByRole("listitem").filter({ hasText: "As the run found it" }), "Restore");
  await press(page.getByRole("dialog"), "Restore");
  await sees(page.getByRole("dialog"), "Restored.");
  expect([readFileSync(kept, "utf8"), existsSync(added)]).toEqual(["one\n-- two\n", false]);
  await page.keyboard.press("Escape");
  await fitsPhone(page);
});

test("the agent's instructions reach the model, and its run is found and verified", async ({
  home,
  page,
}) => {
  await page.goto("/agents");
  await page.getByLabel("Standing instructions").fill("Answer in haiku.");
  await press(page, "Save");
  await sees(page, "Saved");
  home.model.replies = [{ say: ["Old pond."] }, { say: ["New moon."] }];
  await home.ask("First");
  await home.ask("Second");
  expect(home.model.requests[0]).toContain("Answer in haiku.");

  await page.goto("/runs");
  await page.getByRole("main").getByRole("searchbox").pressSequentially("pond");
  await expect
    .poll(() => page.locator("td.main a").allTextContents(), { timeout: 20_000 })
    .toEqual(["First"]);
  await page.goto("/ledger?kind=run_ended");
  await press(page, "Verify the chain");
  await sees(page, "The chain is intact");
  expect(await page.locator(".lines details").count()).toBe(2);
});
