import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";

export interface Reply {
  /** Pieces of text to stream. The stream waits at a promise. */
  say?: (string | Promise<unknown>)[];
  calls?: [tool: string, args: object][];
  usage?: object;
  /** It answers 503 instead, and asks for a wait of this many seconds. */
  busy?: number;
  /** It answers 500 instead, once any promise is fulfilled. */
  broken?: true | Promise<unknown>;
}

/** A server that speaks OpenAI's chat API and gives the replies of its script, in order. */
export class ScriptedModel {
  readonly requests: string[] = [];
  replies: Reply[] = [];
  /** For runs in parallel: the replies to each conversation whose first message begins so. */
  parts: Record<string, Reply[]> = {};
  /** Answers each request once the script has ended. */
  otherwise?: (body: string) => Reply;
  /** The ids that it lists, if it lists any. */
  served?: string[];
  private readonly server = createServer(async (request, response) => {
    if (this.served && request.url!.endsWith("/models"))
      return void response.end(JSON.stringify({ data: this.served.map((id) => ({ id })) }));
    if (request.method === "GET") return void response.writeHead(404).end();
    const body = await text(request);
    this.requests.push(body);
    const reply = (this.partFor(body) ?? this.replies).shift() ?? this.otherwise?.(body);
    if (reply?.busy) response.writeHead(503, { "retry-after": String(reply.busy) }).end();
    else if (reply?.broken) await Promise.resolve(reply.broken).then(() => response.writeHead(500).end());
    else if (reply) await stream(reply, this.requests.length, response);
    else response.writeHead(400).end(JSON.stringify({ error: { message: "The script has ended." } }));
  });

  private partFor(body: string): Reply[] | undefined {
    const { messages } = JSON.parse(body) as { messages: { role: string; content: unknown }[] };
    // A message begins with a line such as `[Monday 2030-01-07 09:00]`, and a signal then names its sender.
    const first = String(messages.find(({ role }) => role === "user")?.content)
      .replace(/^\[\w+day .*\]\n/, "")
      .replace(/^\[A .*\n/, "");
    return Object.entries(this.parts).find(([cue]) => first.startsWith(cue))?.[1];
  }

  async listen(): Promise<string> {
    await once(this.server.listen(0, "127.0.0.1"), "listening");
    return `http://127.0.0.1:${(this.server.address() as AddressInfo).port}/v1`;
  }

  close(): void {
    this.server.close().closeAllConnections();
  }
}

async function stream(
  { say = [], calls = [], usage }: Reply,
  serial: number,
  response: ServerResponse,
): Promise<void> {
  const send = (chunk: object): unknown => response.write(`data: ${JSON.stringify(chunk)}\n\n`);
  const delta = (content: object, finish: string | null = null): unknown =>
    send({ choices: [{ index: 0, delta: content, finish_reason: finish }] });
  response.writeHead(200, { "content-type": "text/event-stream" });
  for (const piece of say) {
    if (typeof piece === "string") delta({ content: piece });
    else await piece;
  }
  calls.forEach(([name, args], index) => {
    delta({
      tool_calls: [
        {
          index,
          id: `call_${serial}_${index}`,
          type: "function",
          function: { name, arguments: JSON.stringify(args) },
        },
      ],
    });
  });
  delta({}, calls.length ? "tool_calls" : "stop");
  send({ choices: [], usage: usage ?? { prompt_tokens: 100, completion_tokens: 10 } });
  response.end("data: [DONE]\n\n");
}

/** A promise, and the function that fulfils it. */
export function gate(): [Promise<void>, () => void] {
  let open!: () => void;
  return [new Promise((resolve) => (open = resolve)), open];
}
