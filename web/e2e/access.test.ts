import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { press, say, sees, test } from "./fixture";

test("a link signs in one browser, once", async ({ browser, home }) => {
  const link = /http\S+/.exec(await home.abide("open", "--print"))![0];
  const [first, second] = [
    await browser.newPage({ locale: "en-US" }),
    await browser.newPage({ locale: "en-US" }),
  ];
  await first.goto(home.origin);
  await sees(first, "abide open");
  await first.goto(link);
  await first.getByRole("heading", { name: "New chat" }).waitFor();
  await second.goto(link);
  await second.goto(home.origin);
  await sees(second, "Sign in to Abide");
  expect(await second.evaluate(async () => (await fetch("/api/session")).status)).toBe(401);
});

test("markup from a model or a tool stays inert, and so does an asset", async ({ home, page }) => {
  const script = "document.title='ran'";
  const html = `<!doctype html><script>${script}</script><img src="${home.modelUrl}/a.png" onerror="${script}">`;
  const svg = `<svg xmlns="http://www.w3.org/2000/svg" onload="${script}"><script>${script}</script></svg>`;
  writeFileSync(join(home.workspace, "a.html"), html);
  writeFileSync(join(home.workspace, "a.svg"), svg);
  home.model.replies = [
    {
      calls: [
        ["exec", { command: "cat a.html" }],
        ["exec", { command: "cat a.svg" }],
      ],
    },
    { say: [`${html}\n\n[press](javascript:${script}) ![pixel](${home.modelUrl}/b.png) The end.`] },
  ];
  await page.goto("/chat");
  await say(page, html);
  await sees(page, "The end.");
  const live = page.locator("main").locator('script, img, [onload], a[href^="javascript"]');
  expect(await live.count()).toBe(0);
  await page.getByRole("link", { name: "Open run" }).click();
  await sees(page.locator(".terminal"), "<svg");
  expect(await live.count()).toBe(0);

  const results = await page
    .getByRole("article", { name: "Turn 1" })
    .getByRole("link", { name: "Result" })
    .evaluateAll((links) => links.map((link) => (link as HTMLAnchorElement).href));
  expect(results).toHaveLength(2);
  for (const result of results) {
    await page.goto(`/asset/${new URL(result).searchParams.get("result")}`);
    expect(await page.evaluate(() => [document.contentType, document.title])).toEqual(["text/plain", ""]);
    await sees(page, "<script>");
  }
  expect(home.model.requests).toHaveLength(2);
});

test("a one-time link takes a secret from a browser that is not signed in", async ({
  browser,
  home,
  page,
}) => {
  await page.goto("/secrets");
  await press(page, "New secret");
  await page.getByLabel("one-time link").check();
  await page.getByLabel("Name").fill("DEPLOY_TOKEN");
  await press(page, "Make the link");
  const link = (await page.locator("dialog pre").textContent())!;
  await page.keyboard.press("Escape");

  const guest = await browser.newPage({ locale: "en-US" });
  const enter = async (): Promise<void> => {
    await guest.getByLabel("DEPLOY_TOKEN").fill("correct-horse-battery");
    await press(guest, "Save");
  };
  await guest.goto(link);
  await enter();
  await sees(guest, "The secret is stored.");
  await guest.reload();
  await enter();
  await guest.getByRole("alert").waitFor();

  await sees(page.getByRole("group"), "DEPLOY_TOKEN");
  await press(page, "Revoke");
  await press(page.getByRole("dialog"), "Revoke");
  await sees(page, "No secrets yet");
  expect(await home.abide("query", '"secrets"')).not.toContain("DEPLOY_TOKEN");
});

test("a page from another build reloads once, and then says why it stops", async ({ page }) => {
  await page.routeWebSocket("**/api/ws", (socket) => {
    const server = socket.connectToServer();
    socket.onMessage((frame) => server.send(String(frame).replace(/"schema":"\w+"/, '"schema":"other"')));
  });
  let loads = 0;
  page.on("request", (request) => request.isNavigationRequest() && loads++);
  await page.goto("/runs", { waitUntil: "commit" });
  await sees(page, "This page is from another build");
  expect(loads).toBe(2);
});
