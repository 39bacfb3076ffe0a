import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";

type Answer = [status: number, json?: object];

/** A server for the other end of a channel, which lasts as long as the test. Returns its address. */
export async function service(answer: (path: string, body: string) => Answer): Promise<string> {
  const server = createServer(async (request, response) => {
    const [status, json = {}] = answer(request.url!, await text(request));
    response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(json));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}
