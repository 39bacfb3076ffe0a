import { expect } from "vitest";
import type { Model } from "../src/wire/schema";
import { accessible } from "./axe";
import { fitsPhone, follow, press, sees, test } from "./fixture";
import { gate } from "./model";
import { embeddings, service } from "./service";

test("a model is added, tested, priced and chosen, and its calls are costed", async ({ home, page }) => {
  await page.goto("/models");
  await press(page, "Add a model");
  await page.getByLabel("Provider").selectOption({ label: "Another server" });
  await page.getByLabel("Address").fill(home.modelUrl);
  await page.getByLabel("Model id").fill("second");
  await press(page, "Save");
  const card = page.getByRole("region", { name: "second" });
  home.model.replies = [{ say: ["OK"] }, { calls: [["read", { path: "notes.txt" }]] }, { say: ["Priced."] }];
  await press(card, "Test");
  await sees(card.getByRole("status"), "It calls tools in its style");
  await press(card, "Set price");
  await page.getByLabel("Input").fill("1000");
  await page.getByLabel("Output").fill("0.5");
  await press(page, "Save");
  await sees(card, "Input $1000.00 · Output $0.50");
  await press(card, "Use");
  await sees(card, "In use");
  await home.abide("config", "set", "budget.day.usd", "1000");
  await home.ask("What does this cost?");
  await page.goto("/cost");
  await sees(page.locator(".stats"), "≥ $0.1000");
  await sees(page.locator(".stats"), "2 unpriced");
});

test("a model's temperature and extra fields are sent, and outlast edits and a change of tool style", async ({
  home,
  page,
}) => {
  await page.goto("/models");
  const card = page.getByRole("region", { name: "scripted" });
  const extra = page.getByLabel("Extra request fields");
  const edit = async (): Promise<void> => {
    await press(card, "Edit");
    await page.getByText("More options").click();
  };
  const save = async (): Promise<unknown> => {
    await press(page.getByRole("dialog"), "Save");
    await page.getByRole("dialog").waitFor({ state: "detached" });
    return (await home.query<{ models: Model[] }>("models")).models[0]!.endpoint.extra;
  };
  await edit();
  await page.getByLabel("Temperature").fill("0");
  await extra.fill("[1]");
  expect(await extra.evaluate((box: HTMLTextAreaElement) => box.validationMessage)).toContain("object");
  await extra.fill('{"stream": false}');
  await press(page.getByRole("dialog"), "Save");
  await sees(page.getByRole("alert"), "Abide sets `stream` itself");
  await extra.fill('{"top_p": 0.9, "seed": 7}');
  const all = { temperature: 0, top_p: 0.9, seed: 7 };
  expect(await save()).toEqual(all);
  await sees(card, "top_p: 0.9");
  await edit();
  await page.getByLabel("Model id").fill("renamed");
  expect(await save()).toEqual(all);

  const call = JSON.stringify({ tool: "read", arguments: { path: "notes.txt" } });
  home.model.replies = [{ say: ["Hello."] }, { say: ["I cannot."] }, { say: [call] }];
  await press(card, "Test");
  await sees(card.getByRole("status"), "and did in json, which it now has");
  await sees(card, "As constrained JSON");
  expect(JSON.parse(home.model.requests[0]!)).toMatchObject(all);
  await fitsPhone(page);
  await accessible(page);

  await edit();
  await page.getByLabel("Temperature").fill("");
  await extra.fill('{"seed": 7}');
  expect(await save()).toEqual({ seed: 7 });
  await sees(card, "As constrained JSON");
});

test("search by meaning is set up, fails, catches up and is removed", async ({ home, page }) => {
  await home.abide("memory", "add", "The kitten sleeps a lot.");
  const embedder = await embeddings(home);
  await page.goto("/models");
  await page.getByText("Search by meaning").click();
  const setting = page.getByRole("form", { name: "model.embedding" });
  await setting.getByRole("combobox").selectOption("small");
  await press(setting, "Save");
  await sees(setting, "Reset");
  await press(page, "Add a provider");
  await press(page.getByRole("dialog"), "Save");
  const card = page.getByRole("group", { name: "vectors" });
  await sees(card, "Ready");

  embedder.down = true;
  await home.abide("memory", "add", "The car is blue.");
  await page.goto("/models?open=retrieval");
  await sees(card, "Out of order");
  await fitsPhone(page);
  await accessible(page);
  embedder.down = false;
  await press(card, "Prepare now");
  await sees(card, "2 searchable, 0 pending");
  await press(card, "Remove");
  await press(page.getByRole("dialog"), "Remove");
  await card.waitFor({ state: "detached" });
});

test("a test of a server that hangs is cancelled", async ({ home, page }) => {
  const [asked, ask] = gate();
  home.model.otherwise = () => (ask(), { say: ["Hel", gate()[0]] });
  await page.goto("/models");
  await press(page, "Test");
  await asked;
  await press(page, "Cancel");
  await sees(page.getByRole("status"), "Stopped");
  expect(await home.query({ runs: { active: true } })).toMatchObject({ runs: [] });
});

test("removing the model in use names the agents that stop, and the page then says so", async ({
  home,
  page,
}) => {
  await home.command({ set_model: { api: "openai-chat", url: home.modelUrl, model: "spare" } });
  await home.command({ create_agent: { name: "cook" } });
  await home.command({ create_agent: { name: "scout" } });
  await home.abide("config", "set", "model.default", "spare", "--for", "scout");
  await page.goto("/models?model=Scripted");
  const card = page.getByRole("region", { name: "scripted" });
  await card.and(page.locator(":focus")).waitFor();
  await press(card, "Remove");
  await sees(page.getByRole("dialog"), /answer no chat and no schedule: \S+; cook$/);
  await press(page.getByRole("dialog"), "Remove");
  await sees(page, "No model is in use, so agents cannot answer.");
  await press(page.getByRole("region", { name: "spare" }), "Use");
  await page.getByText("No model is in use").waitFor({ state: "detached" });
});

test("a revoked secret shows on what needs it, and is entered again from there", async ({ home, page }) => {
  await home.command({ set_secret: { name: "SHARED", value: "the-first-value" } });
  await home.command({
    set_model: { api: "openai-chat", url: home.modelUrl, model: "keyed", secret: "SHARED" },
  });
  await home.command({ add_source: { task: "Triage it", trigger: { webhook: { secret: "SHARED" } } } });
  await page.goto("/secrets");
  await press(page, "Revoke");
  const dialog = page.getByRole("dialog");
  await sees(dialog, "These models stop working: keyed");
  await sees(dialog, "These webhooks stop working: Triage it");
  await press(dialog, "Revoke");
  await sees(page, "No secrets yet");

  await page.goto("/schedules");
  await sees(page.getByRole("region", { name: "Triage it" }), "SHARED");
  await page.goto("/models");
  const card = page.getByRole("region", { name: "keyed" });
  await sees(card, "the secret SHARED has been revoked");
  await follow(card, "Enter it again");
  await dialog.getByLabel("Value").and(page.locator(":focus")).fill("the-second-value");
  await press(dialog, "Save");
  await page.getByRole("group", { name: "SHARED" }).waitFor();
  await page.goBack();
  await sees(card, "SHARED");
  await card.getByText("revoked").waitFor({ state: "detached" });
});

test.for(["comes back by itself", "is pasted"])("a vendor's sign-in %s", async (how, { home, page }) => {
  const url = await service((path, body) => {
    if (path.endsWith("/auth/keys"))
      return body.includes("the-code") ? [200, { key: "the-vendor-key" }] : [400];
    return path.endsWith("/models") ? [200, { data: [{ id: "big-2" }] }] : [404];
  });
  await page.goto("/models");
  await press(page, "Add a model");
  await page.getByLabel("Provider").selectOption("openrouter");
  await page.getByLabel("Address", { exact: true }).fill(`${url}/api/v1`);
  await press(page, "Sign in");
  const link = await page.getByRole("link", { name: "Open the sign-in page" }).getAttribute("href");
  const back = new URL(link!).searchParams.get("callback_url")!.replace("localhost", "127.0.0.1");
  expect(new URL(back).origin).toBe(home.origin);
  expect(await (await fetch(`${home.origin}/auth/callback/other?code=the-code`)).text()).toContain(
    "No sign-in",
  );
  if (how === "is pasted") {
    await page.getByLabel("The address at which it ended").fill(`${back}?code=the-code`);
    await press(page, "Finish");
  } else expect(await (await fetch(`${back}?code=the-code`)).text()).toContain("You are signed in");

  await sees(page, "You are signed in, so no key is needed.");
  await page.getByRole("dialog", { name: "Sign in" }).waitFor({ state: "detached" });
  await page.getByLabel("The server's models").selectOption("big-2");
  await press(page, "Save");
  await sees(page.getByRole("region", { name: "big-2" }), "Sign in again");
});
