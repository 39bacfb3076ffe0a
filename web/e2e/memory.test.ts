import { writeFileSync } from "node:fs";
import { dirname } from "node:path";
import type { Locator, Page } from "playwright-core";
import { expect } from "vitest";
import { fitsPhone, follow, press, say, sees, test } from "./fixture";
import { accessible } from "./axe";
import { embeddings } from "./service";

async function confirm(page: Page, within: Page | Locator, name: string): Promise<void> {
  await press(within, name);
  await press(page.getByRole("dialog"), name);
}

test("a memory is added, revised, found and forgotten, and what rests on it is reviewed", async ({
  home,
  page,
}) => {
  await page.goto("/memory");
  await press(page, "Add a memory");
  await page.getByLabel("Text").fill("Dana lives in <b>Lyon</b>.");
  await press(page, "Save");
  const dana = page.getByRole("article").filter({ hasText: "Dana lives" });
  await sees(dana, "Dana lives in <b>Lyon</b>.");
  const id = (await dana.getByRole("link").getAttribute("href"))!.split("/").at(-1);
  home.model.replies = [
    { calls: [["call", { name: "remember", args: { text: "Parcels go to France.", evidence: [id] } }]] },
    { say: ["Noted."] },
  ];
  await home.ask("Where do parcels go?");

  await press(dana, "Correct");
  await page.getByLabel("Text").fill("Dana lives in Nantes.");
  await page.getByLabel("Who may be told").selectOption("everyone");
  await press(page, "Save");
  await sees(dana, "Everyone");
  await page.getByLabel("Show").selectOption("review");
  await dana.waitFor({ state: "detached" });
  await follow(page, "History");
  await sees(page, "has been corrected or erased");
  await page.getByRole("link", { name: "Where do parcels go?" }).first().waitFor();
  await fitsPhone(page);
  await press(page, "It still holds");
  await page.getByRole("region", { name: "Revision 1" }).waitFor();
  await follow(page.getByRole("region", { name: "As it stands" }), "Dana lives in Nantes.");
  await sees(page.getByRole("region", { name: "Revision 1" }), "Lyon");

  await page.goto("/memory");
  await sees(dana, "Nantes");
  await fitsPhone(page);
  await page.getByRole("main").getByRole("searchbox").fill("Nantes");
  await dana.locator("mark").waitFor();
  await fitsPhone(page);
  await follow(dana, "History");
  await confirm(page, page, "Forget");
  await follow(page, "Review the memories that rested on it (1)");
  await sees(page.getByRole("article"), "Parcels go to France.");
  await page.getByRole("main").getByRole("searchbox").fill("Nantes");
  await sees(page, "No hits");
});

test("the profile is read, added to and corrected, a memory is moved, and a full one refuses", async ({
  home,
  page,
}) => {
  await page.goto("/memory?show=profile");
  await sees(page, "Nothing here yet");
  await press(page, "Add a memory");
  await page.getByLabel("Text").fill("I drink tea.");
  await press(page, "Save");
  const fact = page.getByRole("article").filter({ hasText: "I drink" });
  await press(fact, "Correct");
  await page.getByLabel("Text").fill("I drink tea. ".repeat(40));
  await press(page, "Save");
  await sees(page.getByRole("alert"), "up to 500 bytes");
  await page.getByLabel("Text").fill("I drink coffee.");
  await press(page, "Save");
  await sees(fact, "I drink coffee.");
  await fitsPhone(page);
  home.model.otherwise = () => ({ say: ["Hello."] });
  await home.ask("Hello");
  expect(JSON.parse(home.model.requests[0]!).messages[0].content).toContain("I drink coffee.");

  const place = async (row: Locator, inProfile: boolean): Promise<void> => {
    await press(row, "Correct");
    await page.getByLabel("In the profile").setChecked(inProfile);
    await press(page, "Save");
  };
  await place(fact, false);
  await sees(page, "Nothing here yet");
  await home.ask("Hello");
  expect(home.model.requests[1]).not.toContain("coffee");
  const memories = Array.from({ length: 8 }, (_, n) => ({ text: `Filler ${n} `.padEnd(470, "x") }));
  await home.command({ remember: { memories } });
  await page.getByLabel("Show").selectOption("");
  await place(fact, true);
  await sees(page.getByRole("alert"), "The profile is full");
  await page.reload();
  const filler = page.getByRole("article").filter({ hasText: "Filler 0" });
  await place(filler, false);
  await page.getByRole("dialog").waitFor({ state: "detached" });
  await place(fact, true);
  await page.getByRole("dialog").waitFor({ state: "detached" });
  await page.getByLabel("Show").selectOption("profile");
  await filler.waitFor({ state: "detached" });
  await sees(fact, "I drink coffee.");
});

test("a search finds another agent's, another origin's, a word's beginning and what has expired", async ({
  home,
  page,
}) => {
  await home.command({ create_agent: { name: "fern" } });
  await home.command({ remember: { agent: "fern", memories: [{ text: "Fern's dentist is Dr Oak." }] } });
  const memories = [
    { text: "The dragon fears the Dentist.", origin: "fictional" },
    { text: "The dentist's voucher is good.", until: Date.UTC(2020, 0, 1), profile: false },
    { text: `${"Nothing much. ".repeat(200)}🦷 Ask the <b>dentists</b>.`, profile: false },
    { text: "Zoë 的牙医在柏林 was running late." },
    { text: "An identity is no match." },
  ];
  await home.command({ remember: { memories } });
  await home.abide("material", "add", home.file("teeth.md", "Dental floss is in the drawer."));
  await page.goto("/memory");
  await sees(page, "Dr Oak");
  await accessible(page);
  const marks = (): Promise<string[]> =>
    page
      .locator("mark")
      .allInnerTexts()
      .then((all) => all.toSorted());
  const hit = (text: string): Locator => page.getByRole("article").filter({ hasText: text });
  await page.getByRole("main").getByRole("searchbox").fill("dent");
  await hit("floss").locator("mark").waitFor();
  expect(await marks()).toEqual(["Dental", "Dentist", "dentist", "dentist", "dentists"]);
  await sees(hit("Dr Oak"), /^fern$/);
  await sees(hit("dragon"), "Fictional");
  await sees(hit("voucher"), /^Expired/);
  await sees(hit("Ask the"), /^….{60,90}<b>dentists/u);
  await accessible(page);
  await fitsPhone(page);
  // What an agent finds stays as narrow as it was.
  expect(await home.abide("memory", "search", "dentist")).not.toMatch(/Oak|dragon|voucher/);

  await press(hit("Dr Oak"), "Correct");
  await page.getByLabel("Text").fill("Fern's dentist is Dr Elm.");
  await accessible(page);
  await press(page, "Save");
  await hit("Dr Elm").locator("mark").waitFor();
  expect(page.url()).toContain("search=dent");
  await page.getByRole("main").getByRole("searchbox").fill("zoe 牙医 runs");
  await hit("柏林").locator("mark").first().waitFor();
  expect(await marks()).toEqual(["Zoë", "running", "牙医"]);
});

test("a refused upload is not listed, and replaces nothing", async ({ home, page }) => {
  await home.abide("material", "add", "--copy", home.file("tea.txt", "Green tea."));
  await page.goto("/memory");
  await press(page, "Add a material");
  await page.getByLabel("Replace an upload").check();
  const noise = Buffer.from([0, 159, 146, 150, 0, 1, 255, 0, 2, 3, 4]);
  for (const [name, buffer] of [
    ["photo.bin", noise],
    ["empty.txt", Buffer.from(" ")],
    ["tea.txt", noise],
  ] as const) {
    await page.getByLabel("File", { exact: true }).setInputFiles({ name, mimeType: "text/plain", buffer });
    await page.locator("input[type=file]:valid").waitFor();
    await press(page, "Add and read");
    await sees(page.getByRole("alert"), `${name} was not added.`);
  }
  await accessible(page);
  await page.reload();
  await press(page.getByRole("article", { name: "tea.txt" }), "Read again");
  await sees(page, "It has not changed.");
  expect(await page.getByRole("article").count()).toBe(1);
});

test("a run shows what was found and given, and its conversation is erased", async ({ home, page }) => {
  await home.abide("memory", "add", "The boiler code is 4711.", "--profile", "off");
  home.model.replies = [{ say: ["It is on the fridge."] }];
  await page.goto("/chat");
  await say(page, "What is the boiler code?");
  await sees(page, "It is on the fridge.");
  await page.getByRole("button", { name: "Retry" }).waitFor();
  await fitsPhone(page);
  const chat = page.url();
  await follow(page, "Open run");
  await page.getByText("Found 1").click();
  await sees(page.locator(".found"), "text by words");
  await sees(page.locator(".found"), "1 given to the model");
  await fitsPhone(page);
  const run = page.url();

  await page.goto(chat);
  await press(page, "More for this chat");
  await confirm(page, page, "Delete");
  await sees(page, "Runs that held them: 1");
  await fitsPhone(page);
  await page.goto(run);
  await sees(page, "Some of this run's text has been erased");
  await fitsPhone(page);
  expect(await page.locator("main").textContent()).not.toMatch(/fridge|What is the boiler/);
});

test("a folder and an upload are read, by revision, and forgotten", async ({ home, page }) => {
  const path = home.file("notes/tea.md", "Green tea steeps for two minutes.");
  await page.goto("/memory");
  await press(page, "Add a material");
  await page.getByLabel("Kind").selectOption("path");
  await page.getByLabel("Full path").fill(dirname(path));
  await press(page, "Add and read");
  const folder = page.getByRole("article", { name: dirname(path) });
  await sees(folder, "1 file");
  writeFileSync(path, "Black tea steeps for four whole minutes.");
  await press(folder, "Read again");
  await press(folder, "Keep in step");
  await sees(folder, "Kept in step");

  await press(page, "Add a material");
  await page.getByLabel("Kind").selectOption("upload");
  const file = page.getByLabel("File", { exact: true });
  await file.setInputFiles({ name: "big.txt", mimeType: "text/plain", buffer: Buffer.alloc(6 << 20) });
  expect(await file.evaluate((input: HTMLInputElement) => input.validationMessage)).toContain("5 MiB");
  await file.setInputFiles(home.file("kettle.txt", "Descale the kettle monthly."));
  await page.locator("input[type=file]:valid").waitFor();
  await fitsPhone(page);
  await press(page, "Add and read");
  const upload = page.getByRole("article", { name: "kettle.txt" });
  await sees(upload, "1 fragment");
  await fitsPhone(page);
  await confirm(page, upload, "Forget");
  await sees(page, "Erased.");
  await folder.getByRole("link").click();
  await sees(page.getByRole("article", { name: "tea.md" }), "Revision 2");
  await follow(page, "tea.md");
  await sees(page, "Black tea");
  await page.getByLabel("Version").selectOption("1");
  await sees(page, "Green tea");
  await fitsPhone(page);

  await page.goto("/memory?search=steeps+kettle");
  await page.getByRole("link", { name: "tea.md · fragment 1" }).waitFor();
  expect(await page.getByRole("article").count()).toBe(1);
});

test("vectors are added and find by meaning, and their failure is never shown as no hits", async ({
  home,
  page,
}) => {
  await home.abide("memory", "add", "The kitten sleeps a lot.");
  const embedder = await embeddings(home);
  await home.abide("config", "set", "model.embedding", "small");
  await home.command({ add_provider: { kind: "vectors" } });
  await page.goto("/models?open=retrieval");
  await sees(page.getByRole("group", { name: "vectors" }), "1 searchable, 0 pending");

  await page.goto("/memory?search=feline");
  await press(page, "Search by meaning too");
  await sees(page.getByRole("article"), "vectors by meaning");
  embedder.down = true;
  await press(page, "Search by meaning too");
  await sees(page, "Coverage: partial");
  await sees(page, "Not everything could be searched");
  expect(await page.getByText("No hits").count()).toBe(0);
  await fitsPhone(page);
});
