import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "playwright-core";
import { expect } from "vitest";
import type { EnvironmentsAnswer } from "../src/wire/schema";
import { fitsPhone, press, say, sees, test } from "./fixture";
import { gate, type Reply } from "./model";
import { service } from "./service";

const exec = (command: string, more: object): Reply => ({ calls: [["exec", { command, ...more }]] });

async function set(page: Page, key: string, value: string): Promise<void> {
  const row = page.getByRole("form", { name: key });
  if (key === "isolation.environment") await row.getByRole("combobox").selectOption(value);
  else await row.getByRole("textbox").fill(value);
  await press(row, "Save");
}

test("a reply is done while its command goes on, which outlasts a message and is stopped", async ({
  home,
  page,
}) => {
  const [rest, sendRest] = gate();
  home.model.replies = [
    exec("echo serving; sleep 600", { background: true }),
    { say: ["It is up."] },
    { say: ["Still", rest, " up."] },
  ];
  await page.goto("/chat");
  await say(page, "Start it");
  const note = page.locator(".callout", { hasText: "A command goes on in the background." });
  await note.waitFor();
  await sees(page, "It is up.");
  await sees(page.getByRole("region", { name: "Chats" }), "In the background");
  expect(await page.locator(".chat .spin").count()).toBe(0);
  expect(await page.locator(".composer button").allInnerTexts()).toEqual(["", "", "Send"]);
  await fitsPhone(page);

  // With no model for speech, a warning shows when a reply would be spoken.
  const spoken = page.getByText("No model is chosen to speak replies");
  await press(page, "Speak replies");
  await say(page, "And now?");
  await sees(page, "Sent while it worked");
  expect(await spoken.count()).toBe(0);
  sendRest();
  await spoken.waitFor();
  await sees(page, "Still up.");
  await press(note, "Stop");
  await sees(page.locator(".call"), "Stopped");
  await note.waitFor({ state: "detached" });
  expect(await page.getByText("Still up.").count()).toBe(1);
});

test("an approval names a host, and “always” covers that host, or with none the one command", async ({
  home,
  page,
}) => {
  const url = await service(() => [200, Buffer.from("a package")]);
  const { host } = new URL(url);
  home.model.replies = [
    exec(`curl -s ${url}/one`, { network: true }),
    exec(`curl -s ${url}/two > got`, { network: true }),
    exec("echo anywhere", { network: true }),
    { say: ["Done."] },
  ];
  await page.goto("/chat");
  await say(page, "Install it");
  const card = page.getByRole("region", { name: "Allow exec?" });
  await sees(card, `Give a command the network ${host} · every later command`);
  await fitsPhone(page);
  await press(card, "Always allow");
  await sees(card, "any public host");
  await sees(card, "Give a command the network · only this exact command");
  expect(readFileSync(join(home.workspace, "got"), "utf8")).toBe("a package");
  await press(card, "Always allow");
  await sees(page, "Done.");

  await page.goto("/grants");
  await sees(page, `Give a command the network ${host}`);
  await sees(page, "Give a command the network only for echo anywhere");
  await page.getByText("What the preset gives").click();
  await sees(page, "Give a command the network any public host");
  await press(page, "New grant");
  const form = page.getByRole("dialog");
  await form.getByLabel("Right").selectOption("network");
  await form.getByLabel("Host").fill("two hosts");
  await press(form, "Save");
  await sees(form.getByRole("alert"), "is no host");
  await fitsPhone(page);
  await form.getByLabel("Host").fill("https://*.Mirror.invalid/simple");
  await press(form, "Save");
  await sees(page, /^\*\.mirror\.invalid$/);
});

test("one agent is given another machine, which is tried only when its settings change or on request", async ({
  home,
  page,
}) => {
  // This ssh connects to nothing: it runs a script in place of a connection.
  const tries = home.file("tries", "");
  const script = home.file("link.sh", `echo tried >> ${tries}`);
  const config = home.file("ssh.conf", `ProxyCommand sh ${script}`);
  await home.abide("agent", "create", "other");
  await home.abide("config", "set", "ssh.config", config);
  await page.goto("/grants");
  await page.getByLabel("Agent", { exact: true }).selectOption({ label: "other" });
  await page
    .getByLabel("Scope")
    .locator("option:checked", { hasText: "other" })
    .waitFor({ state: "attached" });
  await page.getByText("Change where they run").click();
  await set(page, "isolation.environment", "ssh");
  await sees(page.locator(".callout"), "`ssh.host` is not set");
  await set(page, "ssh.host", "far.invalid");
  const card = page.getByRole("group", { name: "Another machine, by SSH" });
  await sees(card, "Not available");
  await sees(card, "far.invalid could not be used");
  await fitsPhone(page);

  writeFileSync(tries, "");
  await home.abide("agent", "create", "third");
  await page.getByRole("option", { name: "third" }).waitFor({ state: "attached" });
  await page.getByRole("button", { name: "Check again", disabled: false }).waitFor();
  expect(readFileSync(tries, "utf8")).toBe("");
  await press(page, "Check again");
  await expect.poll(() => readFileSync(tries, "utf8"), { timeout: 20_000 }).toBe("tried\n");

  await page.getByLabel("Agent", { exact: true }).selectOption({ index: 0 });
  await sees(page, "Commands run here");
  expect(await card.count()).toBe(0);
});

test("what an environment lacks and its cure are shown as text", async ({ home, page }) => {
  const enforces: EnvironmentsAnswer["required"] = ["files", "network", "processes"];
  const detail = "A supervisor.";
  const found: EnvironmentsAnswer = {
    chosen: "seatbelt",
    required: enforces,
    environments: [
      { kind: "container", available: false, enforces: [], detail, cure: "Run <b>this</b> && that." },
      { kind: "seatbelt", available: true, enforces, detail, lacks: "A command has no /tmp." },
    ],
  };
  // No one machine has all of these, so the host's answer is replaced on its way.
  await page.routeWebSocket(`${home.origin.replace("http", "ws")}/api/ws`, (socket) =>
    socket.connectToServer().onMessage((text) => {
      const frame: unknown = JSON.parse(String(text), (key, value) =>
        key === "environments" && !Array.isArray(value) ? found : value,
      );
      socket.send(JSON.stringify(frame));
    }),
  );
  await page.goto("/grants");
  const mac = page.getByRole("group", { name: "macOS sandbox" });
  await sees(mac, "Commands run here");
  await sees(mac, "A command has no /tmp.");
  expect(await mac.getByRole("img", { name: "enforced", exact: true }).count()).toBe(3);
  await page.getByText("Other places").click();
  await sees(page.getByRole("group", { name: "Container" }), "Run <b>this</b> && that.");
  await fitsPhone(page);
});
