import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { fitsPhone, press, say, sees, test } from "./fixture";
import { gate } from "./model";

test("a message streams, a call arrives live, and its run has the pinned original", async ({
  home,
  page,
}) => {
  const [rest, sendRest] = gate();
  const command = "echo sta''rted; until [ -e go ]; do sleep 0.05; done; seq 1 30000";
  home.model.replies = [
    { say: ["Let me **count**", rest, " them."], calls: [["exec", { command }]] },
    { say: ["All counted."] },
  ];
  await say(page, "Count the lines");
  await page.locator(".markdown strong", { hasText: "count" }).waitFor();
  sendRest();
  await sees(page.locator('.call[data-outcome="waiting"] .terminal'), "started");
  writeFileSync(join(home.workspace, "go"), "");
  await sees(page, "All counted.");

  await page.getByRole("link", { name: "Open run" }).click();
  const turn = page.getByRole("article", { name: "Turn 1" });
  await sees(turn, "exit 0");
  await sees(turn, "price unknown");
  await turn.getByRole("link", { name: "Full original" }).click();
  await page.reload();
  expect(await page.locator("dialog pre").textContent()).toContain("\n15000\n");
  await page.keyboard.press("Escape");

  await page.getByRole("article", { name: "Turn 2" }).getByRole("link", { name: "Prompt" }).click();
  await page.getByRole("link", { name: "Exact bytes" }).click();
  await sees(page.locator("dialog pre"), '"messages"');
  expect(await page.locator("dialog pre").textContent()).toBe(home.model.requests[1]);
  expect(home.model.requests[1]).not.toContain("\\n15000\\n");
  await page.keyboard.press("Escape");

  await page.getByRole("link", { name: "Time lens" }).click();
  await page.waitForURL(/time$/);
  await expect.poll(() => page.locator(".track > i").count()).toBe(3);
  await page.getByRole("link", { name: "Raw lines" }).click();
  await sees(page, "run_ended");
});

test("the page recovers when the host is killed in the middle of a reply", async ({ home, page }) => {
  home.model.replies = [
    { say: ["Half a thou", gate()[0]] },
    { say: ["A whole thought."] },
    { say: ["Still here."] },
  ];
  await page.goto("/chat");
  await say(page, "Think");
  await sees(page, "Half a thou");
  await home.kill();
  await sees(page, "Reconnecting");
  await home.serve();
  await sees(page, "A whole thought.");
  expect(await page.getByText(/Half a thou|Reconnecting/).count()).toBe(0);

  await home.kill();
  await sees(page, "Reconnecting");
  await say(page, "Typed while it was down");
  await home.serve();
  await sees(page, "Still here.");
  expect(await page.locator(".message", { hasText: "Typed while it was down" }).count()).toBe(1);
});

test("a run can be steered and stopped", async ({ home, page }) => {
  const [rest, sendRest] = gate();
  home.model.replies = [
    { say: ["Going north", rest], calls: [["exec", { command: "true" }]] },
    { say: ["Going south", gate()[0]] },
  ];
  await page.goto("/chat");
  await say(page, "Walk");
  await sees(page, "Going north");
  await say(page, "Turn around");
  await sees(page.locator(".message"), "Turn around");
  sendRest();
  await sees(page, "Going south");
  expect(home.model.requests[1]).toContain("Turn around");
  await press(page, "Stop");
  await sees(page.locator(".exchange .callout"), /^Stopped$/);
});

test("an approval shows the change, and is answered in the chat", async ({ home, page }) => {
  await page.goto("/grants");
  await press(page.getByRole("region", { name: "Cautious" }), "Use this preset");
  await sees(page.getByRole("region", { name: "Cautious" }), "In use");
  home.model.replies = [
    { calls: [["write", { path: "a.txt", content: "alpha\n" }]] },
    { calls: [["write", { path: "b.txt", content: "beta\n" }]] },
    { say: ["Finished."] },
  ];
  await page.goto("/chat");
  await say(page, "Write two files");
  await sees(page.locator(".approval .diff"), "alpha");
  await press(page, "Allow once");
  await sees(page.locator(".approval .diff"), "beta");
  await press(page, "Deny");
  await sees(page, "Finished.");
  expect([
    readFileSync(join(home.workspace, "a.txt"), "utf8"),
    existsSync(join(home.workspace, "b.txt")),
  ]).toEqual(["alpha\n", false]);
});

test("a long run opens at a linked turn, and draws only what is in view", async ({ home, page }) => {
  home.model.replies = [
    ...Array.from({ length: 64 }, (_, n) => ({
      say: [`Step ${n + 1}.`],
      calls: [["exec", { command: `echo ${n}` }] as [string, object]],
    })),
    { say: ["The end."] },
  ];
  await page.goto(`/runs/${await home.ask("Go on")}?turn=9`);
  const top = async (turn: number): Promise<number | undefined> =>
    (await page.getByRole("article", { name: `Turn ${turn}`, exact: true }).boundingBox())?.y;
  await expect.poll(() => top(9), { timeout: 20_000 }).toBeLessThan(100);
  expect(await page.getByRole("article").count()).toBeLessThan(20);
  await press(page, "Latest");
  await sees(page, "The end.");
});

test("an outage is one warning, which the answer ends and the run's page keeps", async ({ home, page }) => {
  home.model.replies = [{ busy: 1 }, { busy: 1 }, { busy: 10 }, { say: ["Back again."] }];
  await page.goto("/chat");
  await say(page, "Hello?");
  await sees(page, "the answer will be late");
  expect(await page.getByText("Next attempt at").count()).toBe(1);
  await fitsPhone(page);
  await sees(page, "Back again.");
  expect(await page.locator(".exchange .callout").count()).toBe(0);
  await fitsPhone(page);
  await page.getByRole("link", { name: "Open run" }).click();
  const turn = page.getByRole("article", { name: "Turn 1" });
  await sees(turn, "Back again.");
  expect(await turn.getByText("Next attempt at").count()).toBe(3);
  expect(await turn.innerText()).toMatch(/will be late[^]*Back again\.$/);
  await fitsPhone(page);
});

test("a wait for the vendor is stopped from the chat", async ({ home, page }) => {
  home.model.replies = [{ busy: 600 }, { say: ["Here now."] }];
  await page.goto("/chat");
  await say(page, "Hello?");
  await sees(page, "the answer will be late");
  await press(page, "Stop");
  await page.getByRole("button", { name: "Stop", exact: true }).waitFor({ state: "detached" });
  await page.getByText("Next attempt at").waitFor({ state: "detached" });
  await fitsPhone(page);
  await say(page, "And now?");
  await sees(page, "Here now.");
});
