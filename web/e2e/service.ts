import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import type { Page } from "playwright-core";
import { onTestFinished } from "vitest";
import { press } from "./fixture";
import type { Home } from "./home";

type Answer = [status: number, body?: object | Buffer];

/** A server for the other end of a channel or a model, which lasts as long as the test. Returns its address. */
export async function service(
  answer: (path: string, body: string) => Answer | Promise<Answer>,
): Promise<string> {
  const server = createServer(async (request, response) => {
    const [status, body = {}] = await answer(request.url!, await text(request));
    if (Buffer.isBuffer(body)) response.writeHead(status).end(body);
    else response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

/** Adds the model `small`, to which a kitten and a feline mean the same. It fails while it is `down`. */
export async function embeddings(home: Home): Promise<{ down: boolean }> {
  const state = { down: false };
  const url = await service((_, body) => {
    if (!body) return [404];
    if (state.down) return [503, { error: { message: "Out of order." } }];
    const data = (JSON.parse(body).input as string[]).map((text, index) => ({
      index,
      embedding: [Number(/kitten|feline/.test(text)), 0.1],
    }));
    return [200, { data, usage: { prompt_tokens: 7 } }];
  });
  await home.abide("model", "add", "small", "--api", "openai-chat", "--url", `${url}/v1`, "--model", "small");
  return state;
}

/** Saves a Telegram bot in the open form of a chat service. Returns the function by which account 7 writes to it. */
export async function telegram(page: Page): Promise<(name: string, text: string) => void> {
  const updates: object[] = [];
  const me = { id: 1, is_bot: true, first_name: "Tea", username: "tea_bot" };
  const url = await service((path) => [
    200,
    { ok: true, result: path.endsWith("/getUpdates") ? updates.splice(0) : me },
  ]);
  await page.getByLabel("Kind").selectOption("telegram");
  await page.getByLabel("Bot token").fill("1:token-of-the-test");
  await page.getByLabel("Bot API server").fill(url);
  await press(page, "Save");
  return (name, text) => {
    const [from, date] = [{ id: 7, is_bot: false, first_name: name }, Math.floor(Date.now() / 1000)];
    updates.push({
      update_id: 1,
      message: { message_id: 1, date, from, chat: { id: 7, type: "private" }, text },
    });
  };
}
