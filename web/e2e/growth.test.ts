import { expect } from "vitest";
import { fitsPhone, press, sees, test } from "./fixture";
import { gate, type Reply } from "./model";

const program = (body: string): string => `import type { Context, Continuation } from "abide";
export default function step(context: Context): Continuation {
  ${body}
}
`;
const GREETS = program('return { outputs: [`I am ${context.agent.name}.`], next: { finish: "done" } };');
const written = (source: string): string => `\`\`\`ts\n${source}\`\`\``;

test("an agent is described, mends its first program, is met in a trial and is born", async ({
  home,
  page,
}) => {
  await page.goto("/agents");
  await press(page, "Describe an agent");
  await page.getByRole("dialog").getByLabel("Name").fill("Fern");
  await page.getByLabel("Description").fill("Looks after my plants.");
  await press(page, "Next");
  await press(page, "Add a material");
  await page.getByRole("dialog").getByLabel("Kind").selectOption("path");
  await page.getByLabel("Full path").fill(home.file("plants.md", "The fig needs water on Sundays."));
  await press(page, "Add and read");
  await sees(page, "plants.md");
  await expect
    .poll(() => home.abide("memory", "search", "fig", "--in", "materials", "--agent", "fern"), {
      timeout: 20_000,
    })
    .toContain("Sundays");
  await fitsPhone(page);

  const [held, release] = gate();
  home.model.replies = [{ say: [written("export default (\n")] }, { say: [held, written(GREETS)] }];
  await press(page, "Begin the birth");
  await sees(page.getByRole("log"), /It did not build[^]*attempt 2/);
  expect(home.model.requests[0]).toContain("The fig needs water");
  release();
  await sees(page, "waits for you");
  await fitsPhone(page);
  await press(page, "Meet it in a trial");
  await page.getByLabel("Message to the trial").fill("Who are you?");
  await press(page, "Send");
  await sees(page, "I am Fern.");
  await page.goBack();
  await press(page, "Adopt");
  await sees(page, "Fern has its program.");
  expect(await home.abide("ask", "Hello", "--agent", "fern")).toContain("I am Fern.");
});

test("a program that cannot run is shown as that, and is repaired", async ({ home, page }) => {
  const broken = home.file("main.ts", program("throw new Error(`no ${context.agent.name} today`);"));
  await home.abide("program", "adopt", broken, "--no-tsc");
  const [held, release] = gate();
  home.model.otherwise = (body) => ({
    say: body.includes("Mend it") ? [held, written(GREETS)] : ["Standing in."],
  });
  await page.goto("/growth");
  await sees(page, "Up to date");
  for (const text of ["One", "Two", "Three"]) await home.abide("ask", text, "--detach");
  await sees(page, /^Cannot run$/);
  await sees(page, "no abide today");
  await sees(page.getByRole("group", { name: "Repair" }), "Writing a program");
  await fitsPhone(page);
  release();
  await sees(page, "abide runs again");
  await sees(page, "Up to date");
});

test("a repair under review leaves its program on the page, to be adopted there", async ({ home, page }) => {
  const broken = home.file("main.ts", program("throw new Error(`no ${context.agent.name} today`);"));
  await home.abide("program", "adopt", broken, "--no-tsc");
  home.model.replies = [{ say: [written(GREETS)] }];
  await page.goto("/growth");
  await press(page, "Repair");
  await page.getByLabel("Leave the new program").check();
  await press(page.getByRole("dialog"), "Repair");
  await sees(page, "waits for you");
  await fitsPhone(page);
  await press(page, "Adopt");
  await page.getByRole("status").getByText("waits for you").waitFor({ state: "detached" });
  expect(await home.abide("ask", "Hello")).toContain("I am abide.");
});

test("a birth that fails is kept, and the agent is given the default program", async ({ home, page }) => {
  await home.abide("config", "set", "budget.maintenance.calls", "2");
  home.model.otherwise = () => ({ say: ["I would rather not."] });
  await page.goto("/growth");
  await press(page, "Describe an agent");
  await page.getByLabel("Name").fill("Fern");
  await page.getByLabel("Description").fill("Looks after my plants.");
  await press(page, "Next");
  await press(page, "Begin the birth");
  await sees(page, "The agent is kept, and is not ready.");
  await sees(page.getByRole("log"), "budget.maintenance.calls");
  await fitsPhone(page);
  await press(page, "Give it the default program");
  await press(page.getByRole("dialog"), "Give it the default program");
  await sees(page, "Fern has its program.");
});

test("a study shows what it tried and adopted, and the change is undone", async ({ home, page }) => {
  const runs: string[] = [];
  home.model.otherwise = (body): Reply => {
    if (!body.includes("You help an agent to improve"))
      return { say: [body.includes("capital-cities") ? "Paris" : "Lyon"] };
    const cases = runs.map((run) => ({ run, expect: "Paris" }));
    const text = "Look the capital up.";
    return {
      say: [
        JSON.stringify({
          cause: "",
          cases,
          kind: "skill",
          name: "capital-cities",
          description: "Capitals",
          text,
        }),
      ],
    };
  };
  for (const land of ["France", "Gaul"]) {
    home.model.replies = [{ calls: [["read", { path: "atlas.txt" }]] }];
    runs.push(await home.ask(`The capital of ${land}?`));
  }
  await home.abide("config", "set", "evaluation.repeats", "2");
  await page.goto("/growth");
  await sees(page, "It has not worked on itself yet");
  await press(page, "Study now");
  await press(page.getByRole("dialog"), "Study now");
  const adopted = page.getByRole("region", { name: "What it has adopted" });
  await sees(adopted.locator('[data-sign="+"]'), "Look the capital up.");
  await sees(page.getByRole("region", { name: "What it has tried" }), /^Meets$/);
  await sees(page, /^Adopted \d/);
  await page.getByRole("combobox", { name: "Level" }).selectOption("low");
  await sees(page, "$0.50,");
  await fitsPhone(page);
  await press(adopted, "Undo");
  await press(page.getByRole("dialog"), "Undo");
  await sees(adopted, "Undone");
  await page.getByText(/^Adopted \d/).waitFor({ state: "detached" });
  expect(await home.abide("query", '"skills"')).not.toContain("capital-cities");
});
