import type { Page } from "playwright-core";
import { expect } from "vitest";
import { press, say, sees, test } from "./fixture";
import type { Home } from "./home";
import { service } from "./service";

async function addWebhook(page: Page, url: string, lookUp = ""): Promise<void> {
  await page.goto("/channels");
  await press(page, "Add a chat service");
  await page.getByLabel("Kind").selectOption("webhook");
  await page.getByLabel("Signing key").fill("a key for the test");
  await page.getByLabel("Receiver", { exact: true }).fill(url);
  await page.getByLabel("Look-up address").fill(lookUp);
  if (lookUp) await page.getByLabel("Replace its settings and keys").check();
  await press(page, "Save");
  await page.getByRole("dialog").waitFor({ state: "detached" });
  await sees(page.getByRole("region", { name: "webhook" }), "Gets notices");
}

/** Adds an alarm that is years away, and fires it by hand. */
async function fireAlarm(home: Home, page: Page, reply: string): Promise<void> {
  home.model.replies = [{ say: [reply] }];
  await home.abide("schedule", "add", "Report the weather", "--at", "2099-01-01T08:00");
  await page.goto("/schedules");
  await press(page, "Fire now");
}

test("a question is found under Needs you, and answered in its chat", async ({ home, page }) => {
  home.model.replies = [
    { calls: [["call", { name: "question", args: { text: "Green or black?" } }]] },
    { say: ["Green it is."] },
  ];
  await home.abide("ask", "Order tea", "--detach");
  await page.getByRole("link", { name: "Needs you 1" }).click();
  await page.getByRole("link", { name: "Open in chat" }).click();
  const question = page.getByRole("log").getByRole("region", { name: "The agent asks" });
  await sees(question, "Green or black?");
  await page.getByRole("button", { name: "Answer", exact: true }).waitFor();
  await say(page, "The first one");
  await sees(page, "Green it is.");
  await question.waitFor({ state: "detached" });
  expect(home.model.requests[1]).toContain("The first one");
});

test("a webhook channel gets what a firing led to, and the chat shows who started it", async ({
  home,
  page,
}) => {
  const bodies: string[] = [];
  await addWebhook(page, await service((_, body) => (bodies.push(body), [200])));
  await fireAlarm(home, page, "It is sunny.");
  await page.goto("/effects");
  await sees(page.getByRole("region", { name: "Latest" }), "Confirmed");
  expect(bodies.map((body) => JSON.parse(body).text)).toEqual(["It is sunny."]);

  await page.goto("/schedules");
  await page.getByRole("link", { name: "Open in chat" }).click();
  await sees(page.getByRole("log"), "From the host");
  expect(await page.locator(".message").count()).toBe(0);
});

test("an unknown effect is settled by hand, and corrected", async ({ home, page }) => {
  await addWebhook(page, await service((_, body) => [body.includes("It is sunny.") ? 500 : 200]));
  await fireAlarm(home, page, "It is sunny.");
  await page.getByRole("link", { name: "Needs you" }).click();
  const unknown = page.getByRole("region", { name: "Did these happen?" });
  await press(unknown, "It did not happen");
  await unknown.waitFor({ state: "detached" });
  await page.goto("/effects");
  const row = page.locator(".items > div", { hasText: "settled by you" });
  await sees(row, "Not applied");
  await press(row, "Correct");
  await press(page.getByRole("dialog"), "Correct");
  await sees(row, "Confirmed");
});

test("an unknown effect is looked up, once its channel can be asked", async ({ home, page }) => {
  const url = await service((_, body) => [body.includes("It is sunny.") ? 500 : 200]);
  await addWebhook(page, url);
  await fireAlarm(home, page, "It is sunny.");
  await page.goto("/effects");
  await page.getByRole("region", { name: "Did these happen?" }).waitFor();
  expect(await page.getByRole("button", { name: "Ask the receiver" }).count()).toBe(0);
  await addWebhook(page, url, `${url}/seen`);
  await page.goto("/effects");
  await press(page, "Ask the receiver");
  await sees(page.locator(".items > div", { hasText: "settled by a look-up" }), "Confirmed");
});
