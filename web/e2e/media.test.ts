import type { Locator, Page } from "playwright-core";
import { expect } from "vitest";
import { fitsPhone, follow, press, say, sees, test } from "./fixture";
import type { Home } from "./home";
import { gate } from "./model";
import { service } from "./service";

declare global {
  /** What the page last opened, as the tests note it. */
  var microphone: MediaStream;
  var playing: HTMLMediaElement | undefined;
}

const PATIENT = { timeout: 20_000 };

async function png(page: Page, width: number, height: number): Promise<Buffer> {
  const url = await page.evaluate(
    ([width, height]) => {
      const canvas = Object.assign(document.createElement("canvas"), { width, height });
      Object.assign(canvas.getContext("2d")!, { fillStyle: "teal" }).fillRect(0, 0, width, height);
      return canvas.toDataURL();
    },
    [width, height] as const,
  );
  return Buffer.from(url.split(",")[1]!, "base64");
}

/** Silence, as 8-bit WAV at 8 kHz. */
function sound(ms: number): Buffer {
  const wav = Buffer.alloc(44 + 8 * ms, 128);
  wav.write("RIFF....WAVEfmt ....................data");
  const fields = { 4: wav.length - 8, 16: 16, 20: 0x10001, 24: 8000, 28: 8000, 32: 0x80001, 40: 8 * ms };
  for (const [at, value] of Object.entries(fields)) wav.writeUInt32LE(value, Number(at));
  return wav;
}

/** The widths of the images that have loaded. */
function widths(within: Locator): Promise<number[]> {
  return within.locator("img").evaluateAll((all) => all.map((it) => (it as HTMLImageElement).naturalWidth));
}

async function addModel(home: Home, name: string, origin: string): Promise<void> {
  await home.abide("model", "add", name, "--api", "openai-chat", "--url", `${origin}/v1`, "--model", name);
}

test("images are picked, pasted and dropped, reach a model that sees, and stay in the message", async ({
  home,
  page,
}) => {
  await page.goto("/chat");
  const file = (name: string, buffer: Buffer): { name: string; mimeType: string; buffer: Buffer } => ({
    name,
    mimeType: "image/png",
    buffer,
  });
  const picked = await png(page, 300, 200);
  await page
    .locator("input[type=file]")
    .setInputFiles([
      file("picked.png", picked),
      file("spare.png", picked),
      file("text.png", Buffer.from("<svg/>")),
      file("wide.png", await png(page, 8001, 1)),
      file("heavy.png", Buffer.concat([picked, Buffer.alloc(9 << 20)])),
    ]);
  await page.getByAltText("heavy.png").waitFor();
  expect(await page.getByAltText("text.png").count()).toBe(0);
  for (const name of ["spare", "text", "wide", "heavy"]) await press(page, `Remove ${name}.png`);
  for (const [type, width] of [
    ["paste", 120],
    ["drop", 60],
  ] as const) {
    await page.getByRole("textbox").evaluate(
      (box, [type, bytes]) => {
        const data = new DataTransfer();
        data.items.add(new File([new Uint8Array(bytes)], `${type}.png`, { type: "image/png" }));
        box.dispatchEvent(
          type === "paste"
            ? new ClipboardEvent(type, { bubbles: true, clipboardData: data })
            : new DragEvent(type, { bubbles: true, dataTransfer: data }),
        );
      },
      [type, [...(await png(page, width, 80))]] as const,
    );
    await page.getByAltText(`${type}.png`).waitFor();
  }
  await sees(page, "scripted is not set to see images");
  await fitsPhone(page);
  await follow(page.getByRole("main"), "Models");
  await page.getByRole("switch", { name: "It can see images" }).click();
  await page.getByRole("switch", { checked: true }).waitFor();
  await press(page, "Edit");
  await press(page.getByRole("dialog"), "Save");
  await page.getByRole("dialog").waitFor({ state: "detached" });
  await fitsPhone(page);
  await page.goBack();

  home.model.replies = [{ say: ["Three squares."] }];
  await say(page, "What are these?");
  await sees(page, "Three squares.");
  await expect.poll(() => widths(page.locator(".message")), PATIENT).toEqual([300, 120, 60]);
  expect(home.model.requests[0]).toContain(picked.toString("base64"));
  await fitsPhone(page);

  const mention = /\[image cas:\w+\]/.exec(home.model.requests[0]!)![0];
  home.model.replies = [{ say: [`Again:\n\n${mention}\n\n![it](${home.origin}/icon.svg)`] }];
  await say(page, "Show one");
  await sees(page, mention);
  expect(await widths(page.getByRole("log"))).toHaveLength(3);
});

test("a recording is discarded, cancelled, or sent as a transcript with its source", async ({
  home,
  page,
}) => {
  let asked = 0;
  const ears = await service(async (path) => {
    if (!path.endsWith("/audio/transcriptions")) return [404];
    if (++asked === 1) await gate()[0];
    return asked === 2 ? [400, { error: { message: "Not now." } }] : [200, { text: "Buy tea." }];
  });
  await addModel(home, "ears", ears);
  await page.goto("/chat");
  await page.getByText("What should").waitFor();
  await press(page, "Record a message");
  await follow(page, "Choose one");
  const row = page.getByRole("form", { name: "model.transcription" });
  await row.getByRole("combobox").selectOption("ears");
  await press(row, "Save");
  await sees(row, "Reset");
  await page.goto("/chat");

  const record = async (): Promise<void> => {
    const heard = page.evaluate(
      () =>
        new Promise<void>((resolve) => {
          const { start } = MediaRecorder.prototype;
          MediaRecorder.prototype.start = function (slice) {
            Object.assign(window, { microphone: this.stream });
            this.addEventListener("dataavailable", () => resolve());
            start.call(this, slice);
          };
        }),
    );
    await press(page, "Record a message");
    await heard;
  };
  await record();
  await fitsPhone(page);
  await press(page, "Discard");
  await page.waitForFunction(() => !microphone.active);
  await record();
  await press(page, "Stop recording");
  await page.waitForFunction(() => !microphone.active);
  await expect.poll(() => asked, PATIENT).toBe(1);
  await press(page, "Cancel the transcript");
  await record();
  await press(page, "Stop recording");
  await sees(page.getByRole("alert"), "Not now");
  await press(page, "Try again");
  await expect.poll(() => page.getByRole("textbox").inputValue(), PATIENT).toBe("Buy tea.");
  await fitsPhone(page);
  const { runs } = await home.query<{ runs: { completion: string }[] }>({ runs: {} });
  expect(runs.map(({ completion }) => completion)).toEqual(["done", "failed", "stopped"]);

  home.model.replies = [{ say: ["Tea it is."] }];
  await press(page, "Send");
  await sees(page, "Tea it is.");
  expect(home.model.requests[0]).toContain("Buy tea.\\n[transcript of cas:");
  await sees(page.locator(".message"), /^Transcript$/);
  await page.locator(".message audio").evaluate((audio: HTMLAudioElement) => audio.play());
  await fitsPhone(page);
});

interface Spoken {
  closing?: { completion: string };
  turns: { notes: { played?: { whole: boolean } }[] }[];
}

test("a reply is spoken piece by piece, and playback and the model call stop apart", async ({
  home,
  page,
}) => {
  const [late, sendLate] = gate();
  const mouth = await service(async (path, body) => {
    if (!path.endsWith("/audio/speech")) return [404];
    if (body.includes("Late")) await late;
    if (body.includes("Never")) await gate()[0];
    return [200, sound(body.includes("Long") ? 50_000 : 200)];
  });
  const twoPieces = (first: string, second: string): string =>
    `${first}${" word".repeat(38)}. ${second} is the second piece.`;
  home.model.replies = [
    twoPieces("Long", "Never"),
    twoPieces("Long", "Late"),
    twoPieces("Short", "Brief"),
  ].map((text) => ({ say: [text] }));
  /** How each speech ended, and whether each of its pieces was played whole. The oldest comes first. */
  const speeches = async (): Promise<unknown[]> => {
    const { runs } = await home.query<{ runs: { run: string; task: string }[] }>({ runs: {} });
    const spoken = runs.filter(({ task }) => task.startsWith("Speak:")).reverse();
    const all = await Promise.all(spoken.map(({ run }) => home.query<Spoken>({ rounds: { run } })));
    return all.map(({ closing, turns }) => [
      closing?.completion,
      ...turns.map(({ notes }) => notes.find((note) => note.played)?.played?.whole),
    ]);
  };
  await page.addInitScript(() => {
    const { play } = HTMLMediaElement.prototype;
    HTMLMediaElement.prototype.play = function () {
      Object.assign(globalThis, { playing: this });
      return play.call(this);
    };
  });
  const heard = (): Promise<unknown> =>
    page.waitForFunction(() => globalThis.playing?.paused === false && globalThis.playing.currentTime > 0.01);
  await page.goto("/chat");
  await say(page, "One");
  await press(page, "Speak");
  await sees(page, "No model is chosen to speak replies");
  await addModel(home, "mouth", mouth);
  await home.abide("config", "set", "model.speech", "mouth");
  await page.reload();

  await press(page, "Speak");
  await heard();
  await fitsPhone(page);
  await press(page, "Stop playback");
  await expect.poll(speeches, PATIENT).toEqual([[undefined, false, undefined]]);
  await press(page, "Cancel the speech");
  await page.getByRole("region", { name: "Speech" }).waitFor({ state: "detached" });

  await press(page, "Speak replies");
  await say(page, "Two");
  await heard();
  await say(page, "Three");
  await expect.poll(async () => (await speeches()).length, PATIENT).toBe(3);
  sendLate();
  await expect.poll(speeches, PATIENT).toEqual([
    ["stopped", false, undefined],
    ["done", false, undefined],
    ["done", true, true],
  ]);
});
