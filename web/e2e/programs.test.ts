import { writeFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import type { Page } from "playwright-core";
import { expect } from "vitest";
import { fitsPhone, follow, press, say, sees, test } from "./fixture";

const greeter = (input: string): string => `import { shout } from "./lib/shout";
/**
 * Greets somebody.
 * @managed greet
 * @expose model, workbench
 */
export function greet(input: { ${input}: string; times?: number }): { text: string } {
  return { text: shout("Hello, " + input.${input}).repeat(input.times ?? 1) };
}
`;
const SHOUT = 'export const shout = (text: string): string => text + "!";\n';

async function write(page: Page, file: string, text: string): Promise<void> {
  await page.getByRole("textbox", { name: file, exact: true }).press("ControlOrMeta+a");
  await page.keyboard.insertText(text);
}

async function begin(page: Page, from: string): Promise<void> {
  await page.goto("/programs");
  await press(page, "New program");
  await follow(page, from);
}

test("a tool is written, mended and adopted, and the model and its form both call it", async ({
  home,
  page,
}) => {
  await begin(page, "words.ts");
  await page.getByLabel("Full type check").uncheck();
  await page.getByLabel("Name").fill("greeter");
  await write(page, "words.ts", greeter("name"));
  await press(page, "New file");
  await page.getByLabel("Path").fill("lib/shout.ts");
  await press(page, "Save");
  await write(page, "lib/shout.ts", '// 🙂\nconst face = "🙂" oops;\n');
  await press(page, "words.ts");
  await press(page, "Build");
  await page.getByRole("button", { name: /^lib\/shout\.ts:2:/ }).click();
  await page.locator(".cm-focused .cm-lintRange-error, .cm-focused .cm-lintPoint-error").waitFor();
  await fitsPhone(page);

  await write(page, "lib/shout.ts", SHOUT);
  await page.reload();
  await page.getByLabel("Full type check").uncheck();
  await page.keyboard.press("ControlOrMeta+s");
  await sees(page, "Added: function greet");
  await sees(page, "Not checked: tsc");
  await press(page, "Adopt");
  await sees(page, "In use");

  home.model.replies = [
    { calls: [["call", { name: "greet", args: { name: "Ada" } }]] },
    { say: ["Greeted."] },
  ];
  await page.goto("/chat");
  await say(page, "Greet Ada");
  await sees(page, "Greeted.");
  expect(home.model.requests[1]).toContain("Hello, Ada!");

  await page.goto("/programs");
  await fitsPhone(page);
  await follow(page.getByRole("group", { name: "greet" }), "Call");
  await page.getByLabel("name", { exact: true }).fill("Dana");
  await page.getByLabel("times").fill("2");
  await press(page, "Call");
  await sees(page, '"text": "Hello, Dana!Hello, Dana!"');
  await fitsPhone(page);

  home.file("lib/shout.ts", SHOUT);
  await home.abide("program", "adopt", home.file("greeter.ts", greeter("who")), "--no-tsc");
  await sees(page, "has been replaced or removed");
  await press(page, "Call");
  await sees(page.getByRole("alert"), "so nothing was called");
  expect(await page.getByText("Hello, Dana!").count()).toBe(0);
  await press(page, "Load the new form");
  await page.getByLabel("who").fill("Eve");
  await press(page, "Call");
  await sees(page, '"text": "Hello, Eve!"');

  await press(page, "Close");
  await page.getByText("History", { exact: true }).click();
  await fitsPhone(page);
  await page.getByRole("link", { name: "Compare" }).first().click();
  await sees(page, "Changed: input of function greet");
  await sees(page.locator('[data-sign="+"]'), "input.who");
  await fitsPhone(page);
  await follow(page, "All programs");
  await press(page, "Roll back");
  await press(page.getByRole("dialog"), "Roll back");
  await sees(page, "from its next call on");
  expect(await home.abide("program", "call", "greet", '{"name":"Al"}')).toContain("Hello, Al!");
  await page.reload();
  await press(page, "Remove");
  await press(page.getByRole("dialog"), "Remove");
  await page.getByRole("region", { name: "greeter" }).waitFor({ state: "detached" });
});

test("settings and state have forms, trust is given, and a schedule calls a function", async ({
  home,
  page,
}) => {
  writeFileSync(join(home.workspace, "notes.txt"), "one\n\ntwo\n");
  await begin(page, "tally.ts");
  await page.getByLabel("Full type check").uncheck();
  await press(page, "Build");
  await press(page, "Adopt");
  await sees(page, "In use");

  await follow(page, "All programs");
  const settings = page.getByRole("region", { name: "tally-settings" });
  await sees(settings, "The defaults apply.");
  await press(settings, "Edit");
  await page.getByLabel("blank").check();
  await press(page, "Save");
  await sees(settings, '"blank": true');
  await home.abide("program", "call", "tally", '{"path":"notes.txt"}');
  const tally = page.getByRole("region", { name: "State: tally" });
  await sees(tally, '"notes.txt": 3');
  await fitsPhone(page);
  await press(tally, "Clear");
  await press(page.getByRole("dialog"), "Clear");
  await sees(tally, "Nothing is saved yet.");

  await home.command({ set_secret: { name: "KEY", value: "a-long-enough-secret" } });
  await press(page, "Trust");
  await page.getByLabel("Secret").fill("KEY@https://api.example.com");
  await page.getByLabel("Also each later revision").check();
  await press(page.getByRole("dialog"), "Trust");
  await sees(page, "Later revisions too");
  await press(page, "Revoke");
  await page.getByText("KEY@").waitFor({ state: "detached" });

  await press(page, "Interface");
  await sees(page, "@managed ID");
  await page.goto("/tools?search=read");
  await sees(page, "Needed by tally");
  await page.goto("/schedules");
  await press(page, "Add");
  await page.getByLabel("What to do").fill("Count");
  await page.getByText("More options").click();
  await page.getByLabel("Handled by").selectOption("tally");
  await press(page, "Save");
  await page.getByText("Earlier results and details").click();
  await follow(page.getByRole("region", { name: "Count" }), "tally");
  await page.getByLabel("path").waitFor();
});

test("a blueprint is drawn, built and run", async ({ home, page }) => {
  await begin(page, "An empty blueprint");
  for (const call of ["write", "read"]) {
    await page.getByLabel("What the node calls").selectOption(call);
    await press(page, "Add a node");
  }
  const handle = (kind: string, port: string) => page.locator(`.${kind}[data-handleid="${port}"]`);
  await handle("source", "input.text").dragTo(handle("target", "write.content"));
  await page.getByLabel("input.text → write.content").waitFor({ state: "attached" });
  await press(page, "Build");
  await sees(page, "write lacks its argument path");

  await press(page, "Edit write");
  await page.getByLabel("path", { exact: true }).fill("out.txt");
  await page.getByLabel("Only if").selectOption("input.text");
  await page.getByLabel("Is not").fill('"skip"');
  await press(page, "Save");
  await sees(page, 'Only if input.text ≠ "skip"');
  await page.locator('.react-flow__node[data-id="read"]').press("Enter");
  await page.keyboard.press("Delete");
  await page.getByRole("button", { name: "Edit read" }).waitFor({ state: "detached" });
  await page.locator('.react-flow__node[data-id="write"]').press("Enter");
  await page.keyboard.press("ArrowDown");
  await sees(page, "Tidy");
  await fitsPhone(page);

  await press(page, "Build");
  await press(page, "Try flow");
  const dialog = page.getByRole("dialog");
  for (const text of ["drawn", "skip"]) {
    await dialog.getByLabel("text").fill(text);
    await press(dialog, "Call");
    await sees(dialog, "Done");
    expect(await readFile(join(home.workspace, "out.txt"), "utf8")).toBe("drawn");
  }
});

test("Edit after a rollback opens the code that runs, and a first adoption's rollback says that it removes", async ({
  home,
  page,
}) => {
  home.file("lib/shout.ts", SHOUT);
  await home.abide("program", "adopt", home.file("greeter.ts", greeter("name")), "--no-tsc");
  await page.goto("/programs");
  await follow(page, "Edit");
  await page.getByLabel("Full type check").uncheck();
  await write(page, "greeter.ts", greeter("who"));
  await press(page, "Build");
  await press(page, "Adopt");
  await sees(page, "In use");

  await follow(page, "All programs");
  const dialog = page.getByRole("dialog");
  await press(page, "Roll back");
  await sees(dialog, "what it had before applies");
  await press(dialog, "Roll back");
  await sees(page, "from its next call on");
  await press(page, "Roll back");
  await sees(dialog, "rolling back removes the program");
  await press(dialog, "Close");

  await follow(page, "Edit");
  const editor = page.getByRole("textbox", { name: "greeter.ts" });
  await sees(editor, "input.name");
  await fitsPhone(page);
  await press(page, "Open those edits");
  await sees(editor, "input.who");
});
