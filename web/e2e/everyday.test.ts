import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Locator, Page } from "playwright-core";
import { expect } from "vitest";
import { accessible } from "./axe";
import { fitsPhone, follow, press, say, sees, test } from "./fixture";
import { gate } from "./model";

const PNG = Buffer.from(
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==",
  "base64",
);
const CSV = {
  name: "sales 2026.csv",
  mimeType: "text/csv",
  buffer: Buffer.from("\ufeffcity;sum\r\nOslo;12\r\n"),
};

async function downloaded(page: Page, link: Locator): Promise<[name: string, text: string]> {
  const [download] = await Promise.all([page.waitForEvent("download"), link.click()]);
  return [download.suggestedFilename(), readFileSync(await download.path(), "utf8")];
}

async function menu(page: Page, item: string): Promise<void> {
  await press(page, "More for this chat");
  await press(page, item);
}

test("it opens on the chat, with seven entries, and Ctrl+K finds a page, a setting and a chat", async ({
  home,
  page,
}) => {
  home.model.replies = [{ say: ["Take the funicular."] }];
  await home.ask("Bergen");
  await page.waitForURL(/\/chat$/);
  expect(await page.getByRole("navigation", { name: "Pages" }).getByRole("link").count()).toBe(7);
  for (const [typed, shown, address] of [
    ["backup", "Backups", /\/backups$/],
    ["time zone", "Time zone", /search=time_zone/],
    ["funic", "Bergen", /\/chat\/chat_/],
  ] as const) {
    await page.keyboard.press("Control+k");
    await page.getByRole("combobox", { name: "A page, a chat or a setting" }).fill(typed);
    await sees(page.getByRole("option", { selected: true }), shown);
    await accessible(page);
    await page.keyboard.press("Enter");
    await page.waitForURL(address);
  }
});

test("a draft outlasts a reload with its file, which reaches the workspace and the model", async ({
  home,
  page,
}) => {
  home.model.replies = [{ say: ["Twelve."] }];
  await page.getByRole("textbox", { name: "Message" }).fill("Add this up");
  await page
    .locator("input[type=file]")
    .setInputFiles([CSV, { name: "blob.bin", mimeType: "", buffer: Buffer.from([0, 159, 0]) }]);
  await sees(page, "blob.bin");
  await page.reload();
  await sees(page, "sales 2026.csv");
  expect(existsSync(join(home.workspace, "inbox"))).toBe(false);
  await press(page, "Send");
  await sees(page, "Twelve.");
  expect(home.model.requests[0]).toMatch(/Add this up\\n.*inbox\/\w+-sales_2026.csv.*Oslo;12.*-blob.bin/);

  await follow(page.locator(".message"), "sales_2026.csv");
  await page.getByRole("cell", { name: "Oslo" }).waitFor();
  await accessible(page);
  await page.goto("/chat");
  await sees(page, "What should");
  expect([
    await page.getByRole("textbox", { name: "Message" }).inputValue(),
    await page.locator(".thumbnail").count(),
  ]).toEqual(["", 0]);
});

test("what the agent makes is previewed and downloaded, and runs no script", async ({ home, page }) => {
  writeFileSync(join(home.workspace, "dot.png"), PNG);
  writeFileSync(
    join(home.workspace, "my page.html"),
    "<h1>Made</h1><script>document.body.append('Ran')</script>",
  );
  home.model.replies = [
    { calls: [["write", { path: "out/sum.csv", content: "a,b\n1,2\n" }]] },
    { calls: [["send_file", { path: "out/sum.csv" }]] },
    {
      say: [
        `See [the page](my%20page.html), [again](sandbox:${home.workspace}/dot.png), [lost](gone.txt) and ![a dot](dot.png)`,
      ],
    },
  ];
  await say(page, "Make things");
  await sees(page, "the page");
  expect(home.model.requests[0]).toContain("link its path");
  expect(await downloaded(page, page.getByRole("link", { name: "Download sum.csv" }))).toEqual([
    "sum.csv",
    "a,b\n1,2\n",
  ]);
  await expect
    .poll(() => page.locator(".markdown img").evaluate((image: HTMLImageElement) => image.naturalWidth))
    .toBe(1);
  await fitsPhone(page);

  await follow(page, "the page");
  const frame = page.frameLocator("iframe");
  await frame.getByText("Made").waitFor();
  expect(await frame.locator("body").innerText()).toBe("Made");
  await page.keyboard.press("Escape");
  await follow(page, "again");
  await page.getByRole("dialog").getByRole("img", { name: "dot.png" }).waitFor();
  await page.keyboard.press("Escape");
  await follow(page, "lost");
  await sees(page.getByRole("alert"), "gone.txt is not in the workspace");
});

test("code is coloured, maths is set, and a reply is copied", async ({ home, page }) => {
  const reply =
    "It costs $5 or $6, and \\(e^x\\) is\n\n$$\\frac{a}{b}$$\n\n```python\ndef f(): return '<b>'\n```";
  home.model.replies = [{ say: [reply] }];
  await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  await say(page, "Show me");
  await sees(page.locator(".hljs-keyword"), "def");
  await sees(page.locator(".hljs-string"), "'<b>'");
  await page.locator(".katex-display .mfrac").waitFor();
  expect(await page.locator(".katex").count()).toBe(2);
  await sees(page, "It costs $5 or $6");
  await press(page.locator(".exchange > footer"), "Copy");
  await expect.poll(() => page.evaluate(() => navigator.clipboard.readText())).toBe(reply);
  await accessible(page);
});

test("a reply is retried and a message edited, and the model sees only what stands", async ({
  home,
  page,
}) => {
  home.model.replies = [{ say: ["Paris, first."] }, { say: ["Paris, second."] }, { say: ["Rome it is."] }];
  await say(page, "Book Paris");
  await press(page, "Retry");
  await sees(page, "Paris, second.");
  expect(home.model.requests[1]).not.toContain("first.");
  await press(page, "Edit");
  await page.getByRole("textbox", { name: "Edited message" }).fill("Book Rome");
  await page.keyboard.press("Enter");
  await sees(page, "Rome it is.");
  expect(home.model.requests[2]).not.toContain("Paris");
  expect(await page.getByRole("log").innerText()).not.toContain("Paris");
  await page.getByText("Earlier version").click();
  await sees(page, "Paris, first.");
});

test("a chat has a model of its own", async ({ home, page }) => {
  await page.goto("/models");
  await press(page, "Add another from here");
  await page.getByLabel("Model id").fill("cheap");
  await press(page, "Save");
  await page.getByRole("region", { name: "cheap" }).waitFor();
  await follow(page, "Chat");
  home.model.replies = [{ say: ["One."] }, { say: ["Two."] }];
  const choice = page.getByLabel("Model for this chat");
  await choice.selectOption("cheap");
  await say(page, "First");
  await sees(page, "One.");
  await expect.poll(() => choice.inputValue()).toBe("cheap");
  await choice.selectOption({ label: "scripted" });
  await expect.poll(() => choice.inputValue()).toBe("");
  await say(page, "Second");
  await sees(page, "Two.");
  expect(home.model.requests.map((body) => JSON.parse(body).model)).toEqual(["cheap", "scripted"]);
});

test("a chat is renamed, pinned, found, exported and deleted, and its files stay", async ({ home, page }) => {
  home.model.replies = [
    { calls: [["write", { path: "list.txt", content: "milk" }]] },
    { say: ["Oat milk is on it."] },
    { say: ["Later."] },
  ];
  await say(page, "Shopping");
  await sees(page, "Oat milk");
  await home.ask("Newer chat");
  const chats = page.getByRole("region", { name: "Chats" });
  const listed = () => chats.locator(".conversation > :first-child").allInnerTexts();
  await menu(page, "Rename");
  await page.getByLabel("Title").fill("Groceries");
  await press(page, "Save");
  await menu(page, "Pin");
  await expect.poll(listed).toEqual(["Groceries", "Newer chat"]);
  await chats.getByRole("searchbox").fill("oat");
  await expect.poll(listed).toEqual(["Groceries"]);
  await sees(chats, "Oat milk is on it.");

  await press(page, "More for this chat");
  const [name, text] = await downloaded(page, page.getByRole("button", { name: "Export as Markdown" }));
  expect([name, text]).toEqual([
    "Groceries.md",
    expect.stringMatching(/^# Groceries[^]*Shopping[^]*Oat milk is on it\./),
  ]);

  await menu(page, "Delete");
  await sees(
    page.getByRole("dialog"),
    /Files in a workspace, attached ones too, their checkpoints.* are not changed/,
  );
  await press(page.getByRole("dialog"), "Delete");
  await sees(page.getByRole("status"), "Stored texts changed");
  await chats.getByRole("searchbox").fill("");
  await expect.poll(listed).toEqual(["Newer chat"]);
  expect(existsSync(join(home.workspace, "list.txt"))).toBe(true);
});

test("a message says that it is queued, and can interrupt instead", async ({ home, page }) => {
  home.model.replies = [
    { say: ["Going north", gate()[0]] },
    { say: ["Going south", gate()[0]] },
    { say: ["Going west."] },
  ];
  await say(page, "Walk");
  await sees(page, "Going north");
  await say(page, "Turn around");
  await sees(page, "Queued.");
  await fitsPhone(page);
  await press(page, "Interrupt and read it now");
  await sees(page, "Going south");
  expect(await page.getByText("Queued.").count()).toBe(0);
  await page.getByRole("textbox", { name: "Message" }).fill("No, west");
  await press(page, "Interrupt");
  await sees(page, "Going west.");
  expect(home.model.requests[2]).toMatch(/Going north.*Turn around.*Going south.*No, west/);
  expect(await page.locator(".exchange .callout").count()).toBe(0);
});

test("after a stop, the model has the part of its reply that was shown", async ({ home, page }) => {
  home.model.replies = [{ say: ["Once upon a", gate()[0]] }, { say: ["time."] }];
  await say(page, "A story");
  await sees(page, "Once upon a");
  await press(page, "Stop");
  await page.getByRole("button", { name: "Retry" }).waitFor();
  await say(page, "go on");
  await sees(page, /^time\.$/);
  expect(home.model.requests[1]).toMatch(/Once upon a.*go on/);
});

test("a model that fails five times leaves one message with Retry, and all that was typed is answered", async ({
  home,
  page,
}) => {
  await home.abide("config", "set", "model.attempts", "5");
  const [typed, goOn] = gate();
  const failures = Array.from({ length: 10 }, () => ({ broken: true as const }));
  home.model.replies = [{ broken: typed }, ...failures.slice(1), { say: ["Both answered."] }];
  await say(page, "One thing");
  await sees(page, "Waiting for the model");
  await say(page, "And another");
  await sees(page, "Queued.");
  goOn();
  await page.getByRole("button", { name: "Retry" }).waitFor({ timeout: 50_000 });
  expect(await page.locator(".exchange .callout").count()).toBe(1);
  await press(page, "Retry");
  await sees(page, "Both answered.");
  expect(home.model.requests.at(-1)).toMatch(/One thing\\n\\nAnd another/);
});

test("a budget that is met is one message, with a link to raise it", async ({ home, page }) => {
  await home.abide("config", "set", "budget.day.calls", "1");
  home.model.replies = [{ calls: [["exec", { command: "true" }]] }];
  await say(page, "Work");
  await sees(page, "Met a limit");
  expect(await page.locator(".exchange .callout").count()).toBe(1);
  expect(await page.getByRole("log").innerText()).not.toMatch(/E_[A-Z]+|abide config/);
  await page.locator(".exchange .callout").getByRole("link").click();
  await page.getByRole("dialog").getByRole("spinbutton").waitFor();
});

test("after Stop everything, a new chat shows the block with Lift", async ({ home, page }) => {
  home.model.replies = [{ say: ["Working", gate()[0]] }, { say: ["Back."] }];
  await home.abide("ask", "Work for ever", "--detach");
  await page.goto("/runs");
  await sees(page.locator("main table"), "Running");
  await page.getByRole("button", { name: "Stop everything" }).dblclick();
  await sees(page.locator("main table"), "Stopped");
  await page.getByRole("link", { name: "Needs you 1" }).click();
  await sees(page.getByRole("region", { name: "Stopped until you lift it" }), "Cleaned up");
  await page.locator('.stages [data-reached="false"]').first().waitFor({ state: "detached" });
  await follow(page, "Chat");
  await sees(page, "The agent is stopped.");
  await say(page, "Hello?");
  await page.getByRole("button", { name: "Retry" }).waitFor();
  await press(page, "Lift");
  await page.getByText("The agent is stopped.").waitFor({ state: "detached" });
  await press(page, "Retry");
  await sees(page, "Back.");
});

test("a run's total has its delegate's, and says when it is estimated", async ({ home, page }) => {
  await home.abide("model", "price", "scripted", "--input", "100", "--output", "0");
  home.model.parts = {
    Lead: [{ calls: [["delegate", { task: "Help" }]] }],
    Help: [{ say: ["Helped."], usage: {} }],
  };
  home.model.otherwise = () => ({ say: ["All done."] });
  await say(page, "Lead");
  await page.getByRole("button", { name: "Retry" }).waitFor();
  const { total } = await home.query<{ total: { spent: number } }>("cost_view");
  const shown = new RegExp(`\\$${(total.spent / 1e6).toFixed(2).slice(0, -1)}\\d+ \\(estimated\\)`);
  await sees(page.locator(".exchange > footer"), shown);
  await follow(page, "Open run");
  await sees(page.locator(".stats"), shown);
  await sees(page.locator(".stats"), "With its delegates");
  await page.goto("/runs");
  await sees(page.getByRole("row").filter({ hasText: "Lead" }), shown);
});

test("an edit is undone from the chat, and Restore beside its diff undoes it too", async ({ home, page }) => {
  const file = join(home.workspace, "a.txt");
  writeFileSync(file, "one\n");
  const edit = { calls: [["edit", { path: "a.txt", old: "one", new: "two" }] as [string, object]] };
  home.model.replies = [edit, { say: ["Edited."] }, edit, { say: ["Edited again."] }];
  await say(page, "Edit it");
  await sees(page.locator(".change"), "a.txt");
  await press(page.locator(".change"), "Undo");
  await press(page.getByRole("dialog"), "Undo");
  await expect.poll(() => readFileSync(file, "utf8"), { timeout: 20_000 }).toBe("one\n");

  await page.goto("/chat");
  await say(page, "Once more");
  await sees(page, "Edited again.");
  await follow(page, "See the change");
  await sees(page.locator("dialog .diff"), "two");
  await press(page, "Restore");
  await press(page.getByRole("dialog", { name: "Restore" }), "Restore");
  await expect.poll(() => readFileSync(file, "utf8"), { timeout: 20_000 }).toBe("one\n");
});

test("two taps on Allow once allow one call, and a write shows what it would lose", async ({
  home,
  page,
}) => {
  await home.command({ apply_preset: { preset: "cautious" } });
  for (const name of ["a", "b"]) writeFileSync(join(home.workspace, name), `precious ${name}\n`);
  home.model.replies = [{ calls: ["a", "b"].map((path) => ["write", { path, content: "new\n" }]) }];
  await home.abide("ask", "Write both", "--detach");
  await page.goto("/approvals");
  for (const name of ["a", "b"]) await sees(page.locator('.approval [data-sign="-"]'), `precious ${name}`);
  await accessible(page);
  const cards = page.locator(".approval");
  const { x, y } = (await cards.first().getByRole("button", { name: "Allow once" }).boundingBox())!;
  // The page's clock stands still, so the second tap is as quick on a slow machine.
  await page.clock.install();
  await page.clock.pauseAt(Date.now() + 1000);
  await page.mouse.click(x + 9, y + 9);
  await expect.poll(() => readFileSync(join(home.workspace, "a"), "utf8"), { timeout: 20_000 }).toBe("new\n");
  await page.clock.runFor(300);
  await page.mouse.click(x + 9, y + 9);
  await page.clock.resume();
  await expect.poll(() => cards.count(), { timeout: 20_000 }).toBe(1);
  await press(cards, "Deny");
  await sees(page, "Nothing waits for you");
  expect(readFileSync(join(home.workspace, "b"), "utf8")).toBe("precious b\n");
});

test("a chat, its approval and its question work by keyboard alone", async ({ home, page }) => {
  await home.command({ apply_preset: { preset: "cautious" } });
  home.model.replies = [
    { calls: [["exec", { command: "touch made" }]] },
    { calls: [["question", { text: "Which colour?" }]] },
    { say: ["Blue it is."] },
  ];
  const reach = async (target: Locator, key: string): Promise<void> => {
    await target.waitFor();
    for (let presses = 0; !(await target.evaluate((it) => it === document.activeElement)); presses++) {
      expect(presses).toBeLessThan(40);
      await page.keyboard.press(key);
    }
  };
  await page.locator("textarea:focus").waitFor();
  await page.keyboard.type("Make it\n");
  await reach(page.getByRole("button", { name: "Allow once" }), "Shift+Tab");
  await page.keyboard.press("Enter");
  await sees(page, "The agent asks");
  await reach(page.getByRole("link", { name: "Needs you" }), "Shift+Tab");
  await page.keyboard.press("Enter");
  await reach(page.getByRole("textbox", { name: "Your answer" }), "Tab");
  await page.keyboard.type("Blue");
  await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  await sees(page, "Nothing waits for you");
  await expect.poll(() => home.model.requests[2], { timeout: 20_000 }).toContain("Blue");
  expect(existsSync(join(home.workspace, "made"))).toBe(true);
});

test("the workspace is browsed, and an upload replaces a file only when told to", async ({ home, page }) => {
  mkdirSync(join(home.workspace, "notes"));
  writeFileSync(join(home.workspace, "notes", "plan.md"), "# Old plan");
  await follow(page, "Files");
  await follow(page, "notes");
  await follow(page, "plan.md");
  await page.getByRole("heading", { name: "Old plan" }).waitFor();
  await page.keyboard.press("Escape");
  await page
    .locator("input[type=file]")
    .setInputFiles([{ name: "plan.md", mimeType: "", buffer: Buffer.from("New") }, CSV]);
  await sees(page.getByRole("alert"), "plan.md is here already");
  await page.getByRole("link", { name: "sales 2026.csv", exact: true }).waitFor();
  expect(await downloaded(page, page.getByRole("link", { name: "Download plan.md" }))).toEqual([
    "plan.md",
    "# Old plan",
  ]);
  await fitsPhone(page);
  await press(page, "Replace it");
  await expect.poll(() => readFileSync(join(home.workspace, "notes", "plan.md"), "utf8")).toBe("New");
  await follow(page, "plan.md");
  await press(page, "Delete");
  await press(page.getByRole("dialog", { name: "Delete plan.md" }), "Delete");
  await page.getByRole("link", { name: "plan.md", exact: true }).waitFor({ state: "detached" });
  expect(existsSync(join(home.workspace, "notes", "plan.md"))).toBe(false);
});
