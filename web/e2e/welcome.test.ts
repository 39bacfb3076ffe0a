import { spawn } from "node:child_process";
import { dirname } from "node:path";
import { createInterface } from "node:readline";
import { expect, onTestFinished, vi } from "vitest";
import type { Agent } from "../src/wire/schema";
import { accessible } from "./axe";
import { fitsPhone, follow, press, say, sees, test } from "./fixture";
import { Home } from "./home";
import { service, telegram } from "./service";

const PASSES = [{ say: ["Hello."] }, { calls: [["read", { path: "notes.txt" }]] as [string, object][] }];

/** Nothing is set up, and nothing runs. The user's own folder has these files. */
async function newcomer(files: Record<string, string> = {}): Promise<Home> {
  const user = new Home();
  vi.stubEnv("HOME", dirname(user.file("readme", "")));
  const home = new Home();
  vi.unstubAllEnvs();
  home.modelUrl = await home.model.listen();
  for (const [name, text] of Object.entries(files)) user.file(name, text.replace("URL", home.modelUrl));
  onTestFinished(async () => void (await Promise.all([home.remove(), user.remove()])));
  return home;
}

test("with only the binary, a first run leads from `abide open` to a chat", async ({ browser }) => {
  const home = await newcomer();
  const terminal = spawn("script", ["-qec", 'exec "$ABIDE_BIN" open --print', "/dev/null"], {
    env: home.env,
  });
  onTestFinished(() => void terminal.kill("SIGKILL"));
  const page = await browser.newPage({ locale: "en-US", timezoneId: "Europe/Berlin" });
  await page.goto(await new Promise<string>((got) => createInterface(terminal.stdout).once("line", got)));
  await page.goto(new URL("/welcome", page.url()).href);

  await sees(page, "Step 1 of 3");
  expect(await page.getByRole("button", { name: "Continue" }).isDisabled()).toBe(true);
  home.model.served = ["small-1", "big-2"];
  home.model.replies = [...PASSES, { say: ["Good morning."] }];
  await page.getByLabel("Provider").selectOption({ label: "Another server" });
  await page.getByLabel("Address").fill(home.modelUrl);
  await page.keyboard.press("Tab");
  await page.getByLabel("The server's models").selectOption("big-2");
  await fitsPhone(page);
  await accessible(page);
  await press(page, "Save");
  await sees(page.getByRole("status"), "It calls tools in its style");
  await press(page, "Continue");

  await page.getByLabel("Daily budget", { exact: true }).fill("2.5");
  expect(await page.getByLabel("Time zone", { exact: true }).inputValue()).toBe("Europe/Berlin");
  await press(page, "Continue");

  await page.getByText("Connect a chat service").click();
  const write = await telegram(page);
  await press(page, "Pair an account");
  write("Mei", await page.getByText(/^\/start /).innerText());
  await sees(page, "7 · You");
  await fitsPhone(page);
  await accessible(page);

  await press(page, "Start chatting");
  await say(page, "Hello");
  await sees(page, "Good morning.");
  const chosen = ["model.default", "time_zone", "budget.day.usd"].map((key) =>
    home.abide("config", "get", key),
  );
  expect(await Promise.all(chosen)).toEqual(["big-2", "Europe/Berlin", "2.5"]);
  await page.close();
});

test("a first run finds Hermes, shows the plan, and then brings its model, persona and skill", async ({
  browser,
}) => {
  const home = await newcomer({
    ".hermes/config.yaml": "model:\n  default: big-2\n  provider: custom\n  base_url: URL\n",
    ".hermes/.env": "POST_API_KEY=post-key-7730\n",
    ".hermes/SOUL.md": "Answer drily.",
    ".hermes/skills/tide/SKILL.md": "---\nname: tide\ndescription: For tides.\n---\nLook at the moon.\n",
  });
  await home.serve();
  const page = await home.signIn(browser);
  const persona = async (): Promise<unknown> =>
    (await home.query<{ agents: Agent[] }>("agents")).agents[0]!.public_instructions;
  await page.goto("/welcome");
  await sees(page, "Step 1 of 4");
  await press(page, "Show what would come over");
  for (const name of ["POST_API_KEY", "big-2", "SOUL.md", "tide"])
    await page.getByRole("group", { name }).waitFor();
  expect(await page.content()).not.toContain("post-key-7730");
  expect(await persona()).toBe("");
  await fitsPhone(page);
  await accessible(page);

  await press(page, "Import this");
  await sees(page.getByRole("status"), "Imported.");
  expect(await persona()).toContain("Answer drily.");
  expect(await home.abide("skill", "list")).toContain("tide");
  await press(page, "Continue");
  await sees(page.getByRole("region", { name: "big-2" }), "In use");
});

test("an import is reached from the settings too, and a wrong folder is refused", async ({ home, page }) => {
  await page.goto("/settings");
  await follow(page, "Bring it over");
  const folder = dirname(home.file("claw/readme", ""));
  await page.getByLabel("Program").selectOption("openclaw");
  await page.getByLabel("Its folder").fill(folder);
  await press(page, "Show what would come over");
  await sees(page.getByRole("alert"), "has no openclaw.json");
  home.file("claw/MEMORY.md", "- The gate sticks.");
  await press(page, "Show what would come over");
  await press(page, "Import this");
  await sees(page.getByRole("status"), "Imported.");
  expect(await home.abide("memory", "list")).toContain("The gate sticks.");
});

test("a wrong key is found by the first test, and is mended in place", async ({ browser }) => {
  const home = await newcomer();
  await home.serve();
  const url = await service(() => [401, { error: { message: "Incorrect API key provided." } }]);
  const page = await home.signIn(browser);
  await page.goto("/welcome");
  await page.getByLabel("Provider").selectOption({ label: "Another server" });
  await page.getByLabel("Address").fill(url);
  await page.getByLabel("API key").fill("a-mistyped-key");
  await page.getByLabel("Model id").fill("big-2");
  await sees(page, "Incorrect API key");
  await press(page, "Save");
  await sees(page.getByRole("status"), "Incorrect API key");
  expect(await page.locator("main").innerText()).not.toMatch(/abide model|--/);

  await press(page, "Edit");
  await page.getByRole("dialog").getByLabel("Address").fill(home.modelUrl);
  await press(page.getByRole("dialog"), "Save");
  home.model.replies = [...PASSES];
  await press(page, "Test");
  await sees(page, "It calls tools in its style");
  expect(await page.getByText("Incorrect API key").count()).toBe(0);
});
