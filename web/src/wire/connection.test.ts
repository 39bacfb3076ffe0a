import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { Connection, type Transport } from "./connection";
import type { ClientFrame, ServerFrame } from "./schema";

interface Socket {
  sent: ClientFrame[];
  say(frame: ServerFrame): void;
  on: Parameters<Transport["open"]>[0];
}

const welcome: ServerFrame = { welcome: { wire_v: 1, version: "0", head: 1 } };
const refused: ServerFrame = {
  refused: { status: "refused", code: "E_INVALID", origin: "host", retry: false, message: "No." },
};

function dial(signedOut = false): { link: Connection; sockets: Socket[] } {
  const sockets: Socket[] = [];
  const link = new Connection(
    {
      open(on) {
        const sent: ClientFrame[] = [];
        sockets.push({ sent, on, say: (frame) => on.received(JSON.stringify(frame)) });
        return (text) => sent.push(JSON.parse(text) as ClientFrame);
      },
      signedOut: async () => signedOut,
    },
    "hash",
  );
  link.start();
  return { link, sockets };
}

async function reconnect(sockets: Socket[]): Promise<Socket> {
  sockets.at(-1)!.on.closed();
  await vi.runAllTimersAsync();
  const next = sockets.at(-1)!;
  next.say(welcome);
  return next;
}

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

test("nothing but the hello is sent before the welcome", () => {
  const {
    link,
    sockets: [socket],
  } = dial();
  void link.query("status");
  socket!.on.opened();
  expect(socket!.sent).toEqual([{ hello: { wire_v: 1, schema: "hash" } }]);
  socket!.say(welcome);
  expect(socket!.sent.slice(1)).toEqual([{ query: { id: 1, query: "status" } }]);
});

test("an unanswered command is sent again with its key, and an answered one is not", async () => {
  const { link, sockets } = dial();
  sockets[0]!.say(welcome);
  const answer = link.command("stop_everything");
  const second = await reconnect(sockets);
  expect(second.sent).toEqual(sockets[0]!.sent);
  expect(second.sent).toMatchObject([{ command: { key: expect.stringMatching(/\d/) } }]);
  second.say({ answer: { id: 1, answer: "done" } });
  expect(await answer).toBe("done");
  expect((await reconnect(sockets)).sent).toEqual([]);
});

test("a watch resumes from the last head that was pushed", async () => {
  const { link, sockets } = dial();
  sockets[0]!.say(welcome);
  link.watch("run_a", 3);
  link.watch("run_b", 3);
  link.unwatch("run_b");
  sockets[0]!.say({
    push: { rounds: { run: "run_a", head: 9, turns: [], prelude: { calls: [], notes: [] } } },
  });
  expect((await reconnect(sockets)).sent).toEqual([{ watch: { run: "run_a", after: 9 } }]);
});

test("a refused hello means another build, and is not tried again", async () => {
  const { link, sockets } = dial();
  sockets[0]!.say(refused);
  sockets[0]!.on.closed();
  await vi.runAllTimersAsync();
  expect([link.state, sockets.length]).toEqual(["other_build", 1]);
});

test("a socket that closes without a session means signed out", async () => {
  const { link, sockets } = dial(true);
  sockets[0]!.on.closed();
  await vi.runAllTimersAsync();
  expect(link.state).toBe("signed_out");
});

test("a request that is too large or is refused fails, and does not wait for ever", async () => {
  const { link, sockets } = dial();
  sockets[0]!.say(welcome);
  await expect(link.command({ import_prices: { json: "x".repeat(8 << 20) } })).rejects.toThrow("8 MiB");
  const answer = link.query("status");
  sockets[0]!.say(refused);
  await expect(answer).rejects.toThrow("No.");
});
