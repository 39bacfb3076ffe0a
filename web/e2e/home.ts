import { execFile, spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";
import { chromium, type Browser, type BrowserContextOptions, type Page } from "playwright-core";
import { ScriptedModel } from "./model";

function binary(): string {
  if (!process.env.ABIDE_BIN) throw new Error("Set ABIDE_BIN to the path of an abide binary.");
  return process.env.ABIDE_BIN;
}

export function launchBrowser(): Promise<Browser> {
  const executablePath = (process.env.PATH ?? "")
    .split(delimiter)
    .map((folder) => join(folder, "chromium"))
    .find(existsSync);
  if (!executablePath)
    throw new Error("There is no chromium on PATH. Install it, for example with apt-get install chromium.");
  return chromium.launch({
    executablePath,
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--use-fake-device-for-media-stream",
      "--use-fake-ui-for-media-stream",
    ],
  });
}

/** A new home with a scripted model, served by the real binary. */
export class Home {
  readonly model = new ScriptedModel();
  private readonly folder = mkdtempSync(join(tmpdir(), "abide-"));
  readonly workspace = join(this.folder, "workspace");
  readonly env = { ...process.env, ABIDE_HOME: join(this.folder, "home") };
  private host?: ChildProcess;
  modelUrl = "";
  origin = "http://127.0.0.1:0";

  static async create(model = "scripted"): Promise<Home> {
    const home = new Home();
    mkdirSync(home.workspace);
    home.modelUrl = await home.model.listen();
    await home.abide(
      "init",
      "--api",
      "openai-chat",
      "--url",
      home.modelUrl,
      "--model",
      model,
      "--workspace",
      home.workspace,
    );
    await home.serve();
    return home;
  }

  async abide(...args: string[]): Promise<string> {
    const running = promisify(execFile)(binary(), args, { env: this.env });
    // `ask` waits for what an open pipe may bring.
    running.child.stdin?.end();
    return (await running).stdout.trim();
  }

  /** Sends a message and waits for its run to end. */
  async ask(text: string): Promise<string> {
    return (JSON.parse(await this.abide("ask", text, "--json")) as { run: string }).run;
  }

  /** Writes a file outside the home and the workspace, and returns its path. */
  file(name: string, content: string): string {
    const path = join(this.folder, "files", name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content);
    return path;
  }

  async query<Answer>(query: object | string): Promise<Answer> {
    return Object.values(JSON.parse(await this.abide("query", JSON.stringify(query))))[0] as Answer;
  }

  async command(command: object): Promise<void> {
    await this.abide("command", JSON.stringify(command));
  }

  /** Starts the host, on the port that it had before. */
  async serve(): Promise<void> {
    const host = spawn(binary(), ["serve", "--listen", new URL(this.origin).host], {
      env: this.env,
      stdio: ["ignore", "pipe", "inherit"],
    });
    this.host = host;
    for await (const line of createInterface(host.stdout)) {
      const origin = /^listening on (\S+)/.exec(line)?.[1];
      if (origin) {
        this.origin = origin;
        return;
      }
    }
    throw new Error("The host ended before it listened.");
  }

  async kill(): Promise<void> {
    if (this.host?.kill("SIGKILL")) await once(this.host, "exit");
  }

  async signIn(browser: Browser, options: BrowserContextOptions = {}): Promise<Page> {
    const page = await browser.newPage({
      baseURL: this.origin,
      locale: "en-US",
      viewport: { width: 1440, height: 900 },
      ...options,
    });
    await page.goto(/http\S+/.exec(await this.abide("open", "--print"))![0]);
    return page;
  }

  async remove(): Promise<void> {
    await this.kill();
    this.model.close();
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 3 });
  }
}
