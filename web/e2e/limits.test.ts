import { expect } from "vitest";
import type { Agent, GrantsAnswer } from "../src/wire/schema";
import { fitsPhone, follow, press, sees, test } from "./fixture";

test("a limit is changed and lifted", async ({ page }) => {
  await page.goto("/cost");
  const card = page.getByRole("region", { name: "budget.day.usd" });
  for (const [typed, shown] of [
    ["12.5", "$12.50"],
    ["", "no limit"],
  ] as const) {
    await follow(card, "Change the limit");
    await page.getByRole("spinbutton").fill(typed);
    await press(page, "Save");
    await sees(card, shown);
  }
});

test("the background budget's card and its form agree, before and after it is set", async ({
  home,
  page,
}) => {
  await home.abide("config", "set", "budget.day.usd", "2");
  await page.goto("/cost");
  const card = page.getByRole("region", { name: "budget.background.usd" });
  const box = page.getByRole("spinbutton");
  await sees(card, "/ $1.00");
  await follow(card, "Change the limit");
  expect(await box.inputValue()).toBe("1");
  await box.fill("1.5");
  await fitsPhone(page);
  await press(page, "Save");
  await sees(card, "/ $1.50");
  await follow(card, "Change the limit");
  expect(await box.inputValue()).toBe("1.5");
  await page.getByLabel("Go back to the default").check();
  await press(page, "Save");
  await sees(card, "/ $1.00");
});

test("a link opens the form of a limit that no meter shows", async ({ home, page }) => {
  const [agent] = (await home.query<{ agents: Agent[] }>("agents")).agents;
  await page.goto(`/cost?budget=budget.request.calls&scope=${agent!.id}`);
  await page.getByRole("spinbutton").fill("4");
  await press(page, "Save");
  await page.waitForURL(/cost$/);
  expect(await home.abide("config", "get", "budget.request.calls", "--agent", "abide")).toBe("4");
});

test("every amount that holds an estimate says so", async ({ home, page }) => {
  await home.abide("model", "price", "scripted", "--input", "10", "--output", "0");
  home.model.replies = [{ say: ["Counted."] }, { say: ["Not counted."], usage: {} }];
  await home.ask("One");
  await home.ask("Two");
  await page.goto("/cost");
  await sees(page.locator(".stats"), "100 in · 10 out");
  await sees(page.locator(".stats"), "Includes estimated calls (1)");
  for (const name of ["budget.day.usd", "By model", "By agent", "Costliest runs"])
    await sees(page.getByRole("region", { name }), "estimated");
  await fitsPhone(page);
});

test("a grant is given by keyboard alone, and revoked", async ({ home, page }) => {
  await page.goto("/grants");
  const opener = page.getByRole("button", { name: "New grant" });
  await opener.press("Enter");
  await page.keyboard.press("Tab");
  await page.keyboard.type("https://*.example.com");
  await page.keyboard.press("Enter");
  const row = page.locator(".items > div", { hasText: "https://*.example.com" });
  await sees(row, "Read from the web");
  await opener.and(page.locator(":focus")).waitFor();
  await press(row, "Revoke");
  await press(page.getByRole("dialog"), "Revoke");
  await row.waitFor({ state: "detached" });
  expect(await home.abide("query", '"grants"')).not.toContain("example.com");
});

test("a preset with one grant revoked says so, and is applied again", async ({ home, page }) => {
  await page.goto("/grants");
  await page.getByText("What the preset gives").click();
  await press(page.locator(".items > div", { hasText: "Run commands" }), "Revoke");
  await press(page.getByRole("dialog"), "Revoke");
  const standard = page.getByRole("region", { name: "Standard" });
  await sees(standard, "You have revoked: Run commands.");
  await fitsPhone(page);
  await press(standard, "Apply it again");
  await standard.getByText("You have revoked").waitFor({ state: "detached" });
  expect((await home.query<GrantsAnswer>("grants")).grants.map(({ terms }) => terms.right)).toContain("exec");
});

test("a control that acts at one click does not replace what the page has not seen", async ({
  home,
  page,
}) => {
  const tool = (n: number): string =>
    home.file(
      "count.ts",
      `/** Counts. @managed count @expose model */\nexport function count(input: {}): number { return ${n}; }\n`,
    );
  await home.abide("program", "adopt", tool(1), "--no-tsc");
  // The page hears of no change, as when its connection lags.
  await page.routeWebSocket(/api\/ws/, (socket) =>
    socket.connectToServer().onMessage((frame) => frame.includes('{"head":') || socket.send(frame)),
  );
  const refused = (): Promise<void> => sees(page.getByRole("alert"), "has been changed since");

  await page.goto("/grants");
  const trusting = page.getByRole("region", { name: "Trusting" });
  await sees(trusting, "Use this preset");
  await home.command({ apply_preset: { preset: "cautious" } });
  await press(trusting, "Use this preset");
  await refused();

  await page.goto("/growth");
  const level = page.getByRole("combobox", { name: "Level", disabled: false });
  await level.waitFor();
  await home.abide("config", "set", "learning.level", "low", "--agent", "abide");
  await level.selectOption("high");
  await refused();

  await page.goto("/programs");
  await press(page, "Roll back");
  await home.abide("program", "adopt", tool(2), "--no-tsc");
  await press(page.getByRole("dialog"), "Roll back");
  await refused();
});

test("a link fills in the form of a grant", async ({ home, page }) => {
  const [agent] = (await home.query<{ agents: Agent[] }>("agents")).agents;
  await page.goto(`/grants?right=send&object=https://example.com&holder=${agent!.id}`);
  await press(page.getByRole("dialog"), "Save");
  await sees(page.getByRole("region", { name: "Single grants" }), "https://example.com");
  expect((await home.query<GrantsAnswer>("grants")).grants.at(-1)!.terms).toMatchObject({
    right: "send",
    holder: { agent: agent!.id },
  });
});
