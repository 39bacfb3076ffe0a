import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { accessible } from "./axe";
import { fitsPhone, follow, press, sees, test } from "./fixture";
import { gate } from "./model";

test("a trial's agent is talked to, asks first, is reminded in virtual time, and touches nothing real", async ({
  home,
  page,
}) => {
  await page.goto("/trials");
  await press(page, "New trial");
  await page.getByLabel("Name").fill("terse");
  await page.getByLabel("What differs").selectOption("instructions");
  await page.getByRole("textbox", { name: "Standing instructions" }).fill("Be terse.");
  await press(page, "Create");
  await sees(page.getByRole("note"), "This is a trial.");

  home.model.replies = [
    {
      calls: [
        ["write", { path: "note.txt", content: "x" }],
        ["fetch", { url: `${home.modelUrl}/orders`, body: "tea" }],
      ],
    },
    { calls: [["call", { name: "alarm", args: { in_minutes: 30, task: "Remind of tea" } }]] },
    { say: ["Ordered."] },
    { say: ["Tea time."] },
  ];
  await page.getByLabel("Message to the trial").fill("Order tea");
  await page.keyboard.press("Enter");
  await press(page, "Allow once");
  await sees(page, "Ordered.");
  await sees(page, "Not sent: fetch");
  await press(page, "Let time pass");
  await sees(page, "Tea time.");
  await accessible(page);
  await fitsPhone(page);
  expect(home.model.requests).toHaveLength(4);
  expect(home.model.requests[0]).toContain("Be terse.");
  expect(existsSync(join(home.workspace, "note.txt"))).toBe(false);

  await press(page, "Keep");
  await sees(page, "Do not keep");
  await press(page, "Delete");
  await press(page.getByRole("dialog"), "Delete");
  await sees(page, "There is no trial");
});

test("a run is replayed, asked again, compared and made a case", async ({ home, page }) => {
  home.model.replies = [
    { calls: [["write", { path: "a.txt", content: "x" }]] },
    { say: ["Written."] },
    { say: ["Saved."] },
  ];
  const run = await home.ask("Write a file");
  rmSync(join(home.workspace, "a.txt"));
  await page.goto(`/runs/${run}`);
  await press(page, "Replay…");
  await press(page, "Replay in a trial");
  await sees(page, "Same reply");
  expect([home.model.requests.length, existsSync(join(home.workspace, "a.txt"))]).toEqual([2, false]);

  await follow(page.getByRole("main"), "Write a file");
  await press(page, "Replay…");
  await page.getByLabel("How").selectOption("again");
  await page.getByLabel("From turn").fill("2");
  await press(page, "Replay in a trial");
  await sees(page.getByRole("region", { name: "Re-evaluation" }), "Another reply");
  await fitsPhone(page);
  await follow(page, "Side by side");
  const first = page.locator(".sides", { hasText: "They first differ here" });
  await expect
    .poll(() => first.locator("pre").allTextContents(), { timeout: 20_000 })
    .toEqual(["Written.", "Saved."]);
  await fitsPhone(page);

  await page.goto(`/runs/${run}`);
  await press(page, "Make a case");
  await press(page.getByRole("dialog"), "Make a case");
  await sees(page.getByRole("group", { name: "from-runs" }), "1 case");
  await press(page, "1 case");
  await sees(page.getByRole("dialog"), "Write a file");
  await fitsPhone(page);
});

test("a suite is written, and a change is estimated, compared and adopted", async ({ home, page }) => {
  await home.command({ set_agent: { instructions: "Guess freely." } });
  await page.goto("/trials");
  await follow(page, "New suite");
  const cases = ["France", "Gaul"].map(
    (land) => `{name: ${land}, inputs: [{say: ${land}}], outcomes: [{reply: Paris}]}`,
  );
  const type = async (key: string): Promise<void> => {
    await page.getByLabel("suite.yaml").press("ControlOrMeta+a");
    await page.keyboard.insertText(`Name: capitals\n${key}: [${cases.join(", ")}]`);
  };
  await type("kases");
  await sees(page, "A suite has a list `cases`");
  await type("CASES");
  await press(page, "Save");
  await sees(page, "2 cases");

  const [held, release] = gate();
  home.model.otherwise = (body) => ({ say: [held, body.includes("Know your capitals.") ? "Paris" : "Lyon"] });
  await press(page.getByRole("group", { name: "capitals" }), "Evaluate");
  await page.getByLabel("What differs").selectOption("instructions");
  await page.getByRole("textbox", { name: "Standing instructions" }).fill("Know your capitals.");
  await page.getByLabel("Repeats").fill("2");
  await sees(page, "Attempts: 8.");
  await fitsPhone(page);
  expect(home.model.requests).toEqual([]);
  await press(page, "Start");
  const verdict = page.getByRole("region", { name: "Verdict" });
  await sees(verdict, "0 / 8");
  release();
  await sees(verdict, /^Meets$/);
  await sees(verdict, "+100.0 points");
  await page.locator("summary", { hasText: "France" }).click();
  await sees(page, "Lyon");
  await fitsPhone(page);
  await press(page, "Adopt the change");
  await sees(page.getByRole("dialog").locator('[data-sign="-"]'), "Guess freely.");
  await fitsPhone(page);
  await press(page.getByRole("dialog"), "Adopt the change");
  await sees(page, /^Adopted/);
  expect(await home.abide("query", '"agents"')).toContain("Know your capitals.");
  await follow(page, "capitals");
  await sees(page.getByRole("group", { name: "Standing instructions" }), /^Adopted/);
  await sees(page, "Candidate 4 / 4");
  await fitsPhone(page);
  await page.goBack();
  await press(page, "Undo");
  await press(page.getByRole("dialog"), "Undo");
  await page.getByRole("button", { name: "Undo" }).first().waitFor({ state: "detached" });
  await sees(page, "Adopt the change");
  expect(await page.getByText(/^Adopted/).count()).toBe(0);
  await fitsPhone(page);
  expect(await home.abide("query", '"agents"')).toContain("Guess freely.");
});

test("Escape and a reload lose nothing in the suite editor", async ({ page }) => {
  await page.goto("/trials");
  await follow(page, "New suite");
  const editor = page.getByLabel("suite.yaml");
  await editor.press("ControlOrMeta+End");
  await page.keyboard.type("# kept");
  await page.keyboard.press("Escape");
  await sees(editor, "# kept");
  await page.reload();
  await sees(editor, "# kept");
  await press(page, "Close");
  await follow(page, "New suite");
  await sees(editor, "# kept");
  await press(page, "Discard my edits");
  await editor.getByText("# kept").waitFor({ state: "detached" });
});

test("the form explains an evaluation of one case, or of no suite, before anything is spent", async ({
  home,
  page,
}) => {
  const cases = [{ name: "one", inputs: [{ say: "2 + 2?" }], outcomes: [{ reply: "4" }] }];
  await home.command({ set_suite: { suite: { name: "sums", cases } } });
  await page.goto("/trials");
  await press(page, "New evaluation");
  await page.getByLabel("What differs").selectOption("instructions");
  await sees(page, "One case is too few");
  await accessible(page);
  await fitsPhone(page);
  await page.getByRole("checkbox", { name: "sums" }).uncheck();
  await sees(page, "Choose at least one suite");
  await press(page, "Start");
  await page.getByRole("checkbox", { name: "everyday" }).check();
  await sees(page, "Estimated cost");
  expect(await page.getByText(/One case is too few|Choose at least/).count()).toBe(0);
  expect(await home.query({ runs: {} })).toMatchObject({ runs: [] });
});
