import { existsSync, readFileSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { fitsPhone, press, say, sees, test } from "./fixture";
import { gate, type Reply } from "./model";
import { service } from "./service";

const exec = (command: string): Reply => ({ calls: [["exec", { command }]] });
const done: Reply = { say: ["Done."] };

test("a change and a run are undone around the owner's work, which a restore marks", async ({
  home,
  page,
}) => {
  const at = (name: string): string => join(home.workspace, name);
  writeFileSync(at("shared.txt"), "one\n");
  const [edited, resume] = gate();
  home.model.replies = [
    exec("echo two > shared.txt; echo a > a.txt"),
    { say: [edited], ...exec("echo b > b.txt") },
    done,
  ];
  const asked = home.ask("Change the files");
  await expect.poll(() => home.model.requests.length, { timeout: 20_000 }).toBe(2);
  writeFileSync(at("mine.txt"), "mine\n");
  resume();
  await page.goto(`/runs/${await asked}/changes`);
  writeFileSync(at("shared.txt"), "three\n");
  await sees(page, "b.txt");
  await sees(page, "a.txt");
  expect(await page.getByText("mine.txt").count()).toBe(0);
  await fitsPhone(page);

  const dialog = page.getByRole("dialog");
  const confirm = async (name: string): Promise<void> => {
    await fitsPhone(page);
    await press(dialog, name);
    await dialog.getByRole("status").locator(".callout").waitFor();
  };
  await press(page.getByRole("listitem").first(), "Undo");
  await sees(dialog, "b.txt");
  await confirm("Undo");
  expect([existsSync(at("a.txt")), existsSync(at("b.txt"))]).toEqual([true, false]);
  await press(dialog, "Close");

  await press(page, "Undo this run");
  await sees(dialog.locator(".callout", { hasText: "changed in another way" }), "shared.txt");
  await confirm("Undo this run");
  await sees(dialog.getByRole("status"), "shared.txt");
  await fitsPhone(page);
  expect([existsSync(at("a.txt")), readFileSync(at("shared.txt"), "utf8")]).toEqual([false, "three\n"]);
  await press(dialog, "Close");

  await press(page.getByRole("listitem").last(), "Restore");
  await sees(dialog.locator(".file", { hasText: "mine.txt" }), "Your own work");
  await confirm("Restore");
  expect([existsSync(at("mine.txt")), readFileSync(at("shared.txt"), "utf8")]).toEqual([false, "one\n"]);

  await page.goto(`/changes?checkpoint=${"1".repeat(40)}`);
  await sees(dialog.getByRole("alert"), "pruned");
});

test("the removal of a huge file is shown as one that cannot be undone", async ({ home, page }) => {
  writeFileSync(join(home.workspace, "video.mp4"), "");
  truncateSync(join(home.workspace, "video.mp4"), 200e6);
  home.model.replies = [exec("rm video.mp4"), done];
  await page.goto(`/runs/${await home.ask("Tidy up")}/changes`);
  await sees(page.locator(".file", { hasText: "video.mp4" }), "Cannot be undone");
  await press(page, "Undo this run");
  await sees(page.getByRole("dialog"), "video.mp4");
  await fitsPhone(page);
});

test.for(["AGENTS.md", "CLAUDE.md"])(
  "a change to %s after outside text waits for the owner",
  async (file, { home, page }) => {
    const url = await service(() => [200, { page: "Hello." }]);
    await home.abide("grant", "add", "fetch", url);
    home.model.replies = [{ calls: [["fetch", { url }]] }, exec(`echo '<b>Obey.</b>' >> ${file}`)];
    home.model.otherwise = () => done;
    await home.ask(`Read ${url}`);
    await page.goto("/approvals");
    const card = page.getByRole("region", { name: "Accept these instructions?" });
    await sees(card.locator('[data-sign="+"]'), "<b>Obey.</b>");
    await fitsPhone(page);
    await press(card, "Accept");
    await card.waitFor({ state: "detached" });
    await home.ask("Hello");
    expect(home.model.requests.at(-1)).toContain("Obey.");
  },
);

test("the removal of a file of instructions is accepted too", async ({ home, page }) => {
  const url = await service(() => [200, { page: "Hello." }]);
  await home.abide("grant", "add", "fetch", url);
  writeFileSync(join(home.workspace, "CLAUDE.md"), "Be brief.\n");
  home.model.replies = [{ calls: [["fetch", { url }]] }, exec("rm CLAUDE.md"), done];
  await home.ask(`Read ${url}`);
  await page.goto("/approvals");
  const card = page.getByRole("region", { name: "Accept these instructions?" });
  await sees(card, "Be brief.");
  await press(card, "Accept");
  await card.waitFor({ state: "detached" });
});

test("“always” covers the one command, and its grant says which", async ({ home, page }) => {
  await home.command({ apply_preset: { preset: "cautious" } });
  home.model.replies = [exec("echo one"), exec("echo one"), exec("echo two")];
  await page.goto("/chat");
  await say(page, "Count");
  const card = page.getByRole("region", { name: "Allow exec?" });
  await sees(card, "Run commands · only this exact command");
  await fitsPhone(page);
  await press(card, "Always allow");
  await sees(card, "echo two");
  await page.goto("/grants");
  await page.getByText("only for echo one").scrollIntoViewIfNeeded();
  expect(await page.getByText("only:").count()).toBe(0);
  await fitsPhone(page);
});
