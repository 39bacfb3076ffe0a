// Fills a home with 5,000 conversations, and prints how soon the chat is ready, what it loads, and how long a search takes.
import { Home, launchBrowser } from "./home";

const CONVERSATIONS = Number(process.argv[2] ?? 5000);
const SAMPLES = 11;
const WORDS = 20_000;

let seed = 1;
const random = (): number => (seed = (seed * 48_271) % 2_147_483_647) / 2_147_483_647;
/** As in prose, a few words are in every text and most are rare. */
const word = (rank = Math.floor(WORDS ** random())): string => `w${rank.toString(36)}x`;
const prose = (words: number): string => Array.from({ length: words }, () => word()).join(" ");
const spread = (times: number[]): string =>
  `median ${times.sort((a, b) => a - b)[times.length >> 1]!.toFixed(0)} ms, worst ${times.at(-1)!.toFixed(0)} ms`;

const home = await Home.create();
const browser = await launchBrowser();
try {
  for (const key of ["usd", "tokens", "calls"])
    await home.abide("config", "set", `budget.day.${key}`, "1000000000");
  home.model.otherwise = () => ({ say: [`**${prose(3)}**\n\n${prose(150)}`] });
  const first = await home.signIn(browser);
  await first.goto("/health");
  const post = async (route: string, data: unknown) =>
    (await first.request.post(route, { data: JSON.stringify(data) })).json();
  const say = async (conversation?: string): Promise<string> =>
    (await post("/api/command", { say: { text: prose(20), conversation } })).started.conversation;
  const settle = async (): Promise<void> => {
    while ((await post("/api/query", "status")).status.active.length);
    home.model.requests.length = 0;
  };
  for (let made = 1; made < CONVERSATIONS; made += 20) {
    await Promise.all(Array.from({ length: Math.min(20, CONVERSATIONS - made) }, () => say()));
    await settle();
  }
  let long: string | undefined;
  for (let turn = 0; turn < 30; turn++) {
    long = await say(long);
    await settle();
  }

  const storageState = await first.context().storageState();
  for (const [name, path, last] of [
    ["a new chat", "/", ".empty"],
    ["a chat of 30 messages", `/chat/${long}`, ".exchange:last-child .markdown strong"],
  ] as const) {
    const [times, sizes] = [[] as number[], [] as number[]];
    for (let sample = 0; sample < SAMPLES; sample++) {
      const page = await browser.newPage({ baseURL: home.origin, storageState });
      await page.goto(path, { waitUntil: "commit" });
      const ready = await page.waitForFunction(
        (all) => all.every((it) => document.querySelector(it)) && performance.now(),
        ["textarea", ".conversation", last],
      );
      times.push((await ready.jsonValue()) as number);
      await page.waitForLoadState("networkidle");
      sizes.push(
        await page.evaluate(() =>
          performance
            .getEntries()
            .reduce((sum, it) => sum + ((it as PerformanceResourceTiming).transferSize ?? 0), 0),
        ),
      );
      await page.close();
    }
    console.log(
      `${name}, with an empty cache: ${spread(times)}; ${(Math.max(...sizes) / 1000).toFixed(0)} kB`,
    );
  }

  for (const [name, typed] of [
    ["one letter", () => "w"],
    ["a common word", (n: number) => word(1 + n)],
    ["a rare word", (n: number) => word(9000 + n)],
    ["three words", (n: number) => `${word(1 + n)} ${word(40 + n)} ${word(300 + n)}`],
    ["a word that no chat has", (n: number) => `none${n}`],
  ] as const) {
    const times: number[] = [];
    for (let sample = 0; sample < SAMPLES; sample++) {
      const began = performance.now();
      await post("/api/query", { conversations: { search: typed(sample) } });
      times.push(performance.now() - began);
    }
    console.log(`a search for ${name}: ${spread(times)}`);
  }
} finally {
  await browser.close();
  await home.remove();
}
