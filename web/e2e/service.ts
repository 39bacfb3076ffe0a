import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";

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
