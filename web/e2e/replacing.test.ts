import type { Locator, Page } from "playwright-core";
import { expect } from "vitest";
import type { Agent, Model } from "../src/wire/schema";
import { fitsPhone, follow, press, sees, test } from "./fixture";
import { service } from "./service";

const [TAKEN, CHANGED] = ["That name is in use", "has been changed since"];

/** Saves, is refused, and finds what was typed still there. */
async function refused(form: Page | Locator, why: string, typed?: [Locator, string]): Promise<void> {
  await press(form, "Save");
  await sees(form.getByRole("alert"), why);
  if (typed) expect(await typed[0].inputValue()).toBe(typed[1]);
}

async function typed(field: Locator, text: string): Promise<[Locator, string]> {
  await field.fill(text);
  return [field, text];
}

async function saved(dialog: Locator): Promise<void> {
  await press(dialog, "Save");
  await dialog.waitFor({ state: "detached" });
}

test("a name in use is refused, and is replaced only on purpose", async ({ home, page }) => {
  const dialog = page.getByRole("dialog");
  await page.goto("/models");
  await press(page, "Add a model");
  await page.getByLabel("Provider").selectOption({ label: "Another server" });
  await page.getByLabel("Address").fill(home.modelUrl);
  await refused(dialog, TAKEN, await typed(page.getByLabel("Model id"), "scripted"));

  await home.command({ set_secret: { name: "TOKEN", value: "the-first-value" } });
  await page.goto("/secrets");
  await press(page, "New secret");
  await page.getByLabel("one-time link").check();
  await page.getByLabel("Name").fill("TOKEN");
  await press(page, "Make the link");
  await sees(dialog, TAKEN);
  await page.reload();
  await press(page, "Replace");
  await page.getByLabel("one-time link").check();
  await fitsPhone(page);
  await press(page, "Make the link");
  await sees(dialog, "It works once");
  await press(dialog, "Close");
  await press(page, "New secret");
  await page.getByLabel("Name").fill("TOKEN");
  await refused(dialog, TAKEN, await typed(page.getByLabel("Value"), "the-second-value"));
  await page.reload();
  await press(page, "Replace");
  await page.getByLabel("Value").and(page.locator(":focus")).fill("the-second-value");
  await saved(dialog);

  const url = await service(() => [404]);
  await home.command({ set_channel: { kind: "webhook", key: "the-signing-key", url } });
  await page.goto("/channels");
  await press(page, "Add a chat service");
  await page.getByLabel("Kind").selectOption("webhook");
  await page.getByLabel("Signing key").fill("another-signing-key");
  await refused(dialog, TAKEN, await typed(page.getByLabel("Receiver", { exact: true }), `${url}/new`));
  await fitsPhone(page);
  await page.getByLabel("Replace its settings and keys").check();
  await saved(dialog);

  await home.command({ set_server: { label: "notes", config: { transport: { http: { url } } } } });
  await page.goto("/tools");
  await press(page, "Add a server");
  await page.getByLabel("Command").fill("true");
  await refused(dialog, TAKEN, await typed(page.getByLabel("Label"), "Notes"));

  await page.goto("/trials");
  await follow(page, "New suite");
  await saved(dialog);
  await follow(page, "New suite");
  await refused(dialog, TAKEN);

  await page.goto("/memory");
  for (const [round, replace] of [false, false, true].entries()) {
    await press(page, "Add a material");
    await page.getByLabel("Kind").selectOption("upload");
    await page.getByLabel("File", { exact: true }).setInputFiles(home.file("tea.txt", `Tea ${round}.`));
    await page.locator("input[type=file]:valid").waitFor();
    await page.getByLabel("Replace an upload").setChecked(replace);
    await press(page, "Add and read");
    await sees(page.getByRole("article").first(), "1 fragment");
  }
  await sees(page.getByRole("article", { name: "tea.txt" }), "Revision 2");
  await sees(page, "tea (2).txt");
  expect(await page.getByRole("article").count()).toBe(2);
});

test("an agent's form saves twice, with public instructions, and not over another tab's", async ({
  home,
  page,
}) => {
  const agent = async (): Promise<Agent> => (await home.query<{ agents: Agent[] }>("agents")).agents[0]!;
  await page.goto(`/agents/${(await agent()).id}`);
  await page.getByText("what guests get").click();
  for (const text of ["Be polite.", "Be kind."]) {
    await page.getByLabel("Public instructions").fill(text);
    await press(page, "Save");
    await sees(page, "Saved");
    expect((await agent()).public_instructions).toBe(text);
  }
  const mine = await typed(page.getByLabel("Standing instructions"), "Mine.");
  await home.command({ set_agent: { instructions: "Theirs." } });
  await refused(page, CHANGED, mine);
  await fitsPhone(page);
  expect((await agent()).instructions).toBe("Theirs.");
});

test("a setting saves twice, and not over another tab's", async ({ home, page }) => {
  await page.goto("/settings?search=budget.day.calls");
  const row = page.getByRole("form", { name: "budget.day.calls" });
  const box = row.getByRole("spinbutton");
  for (const calls of ["10", "20"]) {
    await box.fill(calls);
    await press(row, "Save");
    await sees(row, "Reset");
  }
  const mine = await typed(box, "30");
  await home.abide("config", "set", "budget.day.calls", "40");
  await refused(row, CHANGED, mine);
  await fitsPhone(page);
  await press(row, "Discard");
  await expect.poll(() => box.inputValue()).toBe("40");
});

test("a model, schedule, memory, server and suite are not saved over another tab's", async ({
  browser,
  home,
  page,
}) => {
  const dialog = page.getByRole("dialog");
  const other = await home.signIn(browser);
  const url = await service(() => [404]);
  await home.command({ add_source: { task: "Water.", trigger: { schedule: { cron: "0 8 1 1 *" } } } });
  await home.abide("memory", "add", "I drink tea.");
  await home.command({ set_server: { label: "notes", config: { transport: { http: { url } } } } });
  const suite = (say: string): object => ({
    name: "mine",
    cases: [{ name: "one", inputs: [{ say }], outcomes: [{ reply: "4" }] }],
  });
  await home.command({ set_suite: { suite: suite("First") } });
  for (const [path, opener, label, text] of [
    ["/models", "Edit", "Model id", "model"],
    ["/schedules", "Edit", "What to do", "Task"],
    ["/memory", "Correct", "Text", "Fact"],
    ["/tools", "Edit", "Address", `${url}/`],
  ] as const) {
    for (const [index, tab] of [page, other].entries()) {
      await tab.goto(path);
      await press(tab, opener);
      await tab.getByLabel(label, { exact: true }).fill(text + index);
    }
    await saved(other.getByRole("dialog"));
    await refused(dialog, CHANGED, [page.getByLabel(label, { exact: true }), `${text}0`]);
    await press(dialog, "Close");
    await press(page, opener);
    expect(await page.getByLabel(label, { exact: true }).inputValue()).toBe(`${text}1`);
    await saved(dialog);
  }
  await other.close();

  await page.goto("/trials");
  await follow(page, "Edit");
  await sees(dialog, "First");
  await home.command({ set_suite: { suite: suite("Second") } });
  await refused(dialog, CHANGED);
  await sees(dialog, "First");
});

test("a key does not follow an edited address", async ({ home, page }) => {
  const dialog = page.getByRole("dialog");
  const [first, second] = [await service(() => [404]), await service(() => [404])];
  const secret = async (): Promise<unknown> =>
    (await home.query<{ models: Model[] }>("models")).models.find(({ name }) => name === "keyed")!.secret ??
    null;
  await home.command({ set_model: { api: "openai-chat", url: first, model: "keyed", key: "the-first-key" } });
  await page.goto("/models");
  const move = async (url: string): Promise<void> => {
    await press(page.getByRole("region", { name: "keyed" }), "Edit");
    await page.getByLabel("Address").fill(url);
  };
  await move(`${first}/v2`);
  await saved(dialog);
  expect(await secret()).not.toBeNull();
  await move(second);
  await sees(dialog, `The stored key was given for ${first}`);
  await fitsPhone(page);
  await page.getByLabel("API key").fill("the-second-key");
  await saved(dialog);
  expect(await secret()).not.toBeNull();
  await move(first);
  await saved(dialog);
  expect(await secret()).toBeNull();

  await home.command({ set_secret: { name: "TOKEN", value: "the-server-key" } });
  const http = { url: first, headers: { Authorization: "Bearer ${TOKEN}" } };
  await home.command({ set_server: { label: "notes", config: { transport: { http } } } });
  await page.goto("/tools");
  await press(page, "Edit");
  const moved = await typed(page.getByLabel("Address"), second);
  await sees(dialog, `The stored key was given for ${first}`);
  await refused(dialog, `TOKEN was given for ${first}`, moved);
  await fitsPhone(page);
  await page.getByLabel("Headers").fill("Authorization: Bearer the-second-server-key");
  await saved(dialog);
});

test("a removal names what goes with it", async ({ home, page }) => {
  const url = await service(() => [404]);
  await home.command({ set_model: { api: "openai-chat", url, model: "keyed", key: "the-first-key" } });
  await home.command({ set_channel: { kind: "webhook", key: "the-signing-key", url } });
  await home.command({ create_agent: { name: "cook" } });
  await home.command({
    add_source: { agent: "cook", task: "Stir <b>it</b>.", trigger: { schedule: { cron: "0 8 1 1 *" } } },
  });
  const cook = (await home.query<{ agents: Agent[] }>("agents")).agents[1]!;
  for (const [path, within, button, sentence] of [
    ["/models", page.getByRole("region", { name: "scripted" }), "Remove", "are unset: Default model"],
    ["/secrets", page.locator(".items > div", { hasText: "KEY_KEYED" }), "Revoke", "stop working: keyed"],
    ["/channels", page, "Remove", "Its key goes with it"],
    [`/agents/${cook.id}`, page, "Remove", "go with it: Stir <b>it</b>."],
  ] as const) {
    await page.goto(path);
    await press(within, button);
    await sees(page.getByRole("dialog"), sentence);
    await fitsPhone(page);
  }
});

test("an erasure has its receipt though the thing is gone before the answer comes", async ({
  home,
  page,
}) => {
  await home.abide("memory", "add", "I drink tea.");
  await page.routeWebSocket(/api\/ws/, (socket) =>
    socket.connectToServer().onMessage(async (frame) => {
      if (frame.includes('{"forgotten":{')) await page.getByRole("article").waitFor({ state: "detached" });
      socket.send(frame);
    }),
  );
  await page.goto("/memory");
  await press(page, "Forget");
  await press(page.getByRole("dialog"), "Forget");
  await sees(page, "Erased.");
});
