import type { Answer, ClientFrame, Command, Push, Query, RunId, ServerFrame } from "./schema";

const WIRE_V = 1;
const MAX_FRAME_BYTES = 8 << 20;
const MAX_RETRY_MS = 3000;

export type LinkState = "connecting" | "open" | "offline" | "signed_out" | "other_build";

export interface Transport {
  /** Opens a socket, and returns the function that writes to it. */
  open(on: { opened(): void; received(text: string): void; closed(): void }): (text: string) => void;
  signedOut(): Promise<boolean>;
}

interface Pending {
  text: string;
  resolve(answer: Answer): void;
  reject(error: Error): void;
}

/** One lasting link to the host. Requests and watches outlive the socket that carried them. */
export class Connection {
  state: LinkState = "connecting";
  private write?: (text: string) => void;
  private lastId = 0;
  private failures = 0;
  private readonly pending = new Map<number, Pending>();
  /** The last line received for each watched run. */
  private readonly watched = new Map<RunId, number>();
  private readonly stateListeners = new Set<() => void>();
  private readonly pushListeners = new Set<(push: Push) => void>();

  constructor(
    private readonly transport: Transport,
    private readonly schema: string,
  ) {}

  start(): void {
    if (!this.write) this.connect();
  }

  private connect(): void {
    this.write = this.transport.open({
      opened: () => this.write?.(encode({ hello: { wire_v: WIRE_V, schema: this.schema } })),
      received: (text) => this.receive(JSON.parse(text) as ServerFrame),
      closed: () => void this.recover(),
    });
  }

  query(query: Query): Promise<Answer> {
    return this.request((id) => ({ query: { id, query } }));
  }

  command(command: Command): Promise<Answer> {
    // randomUUID is missing on a page that is served over plain HTTP.
    const key = crypto.getRandomValues(new Uint32Array(4)).join("-");
    return this.request((id) => ({ command: { id, key, command } }));
  }

  watch(run: RunId, after: number): void {
    this.watched.set(run, after);
    this.send(encode({ watch: { run, after } }));
  }

  unwatch(run: RunId): void {
    if (this.watched.delete(run)) this.send(encode({ unwatch: { run } }));
  }

  readonly onState = (listener: () => void): (() => void) => {
    this.stateListeners.add(listener);
    return () => this.stateListeners.delete(listener);
  };

  onPush(listener: (push: Push) => void): () => void {
    this.pushListeners.add(listener);
    return () => this.pushListeners.delete(listener);
  }

  private request(frame: (id: number) => ClientFrame): Promise<Answer> {
    const id = ++this.lastId;
    const text = encode(frame(id));
    // The host would drop the socket, and the frame would then be sent again for ever.
    if (new Blob([text]).size > MAX_FRAME_BYTES) {
      return Promise.reject(new Error(`A request may hold ${MAX_FRAME_BYTES >> 20} MiB. Send less at once.`));
    }
    return new Promise((resolve, reject) => {
      this.pending.set(id, { text, resolve, reject });
      this.send(text);
    });
  }

  private send(text: string): void {
    if (this.state === "open") this.write?.(text);
  }

  private receive(frame: ServerFrame): void {
    if ("welcome" in frame) {
      this.failures = 0;
      this.enter("open");
      for (const { text } of this.pending.values()) this.send(text);
      for (const [run, after] of this.watched) this.watch(run, after);
      this.publish({ head: { seq: frame.welcome.head } });
    } else if ("answer" in frame) {
      this.pending.get(frame.answer.id)?.resolve(frame.answer.answer);
      this.pending.delete(frame.answer.id);
    } else if ("push" in frame) {
      this.publish(frame.push);
    } else if (this.state === "open") {
      // A refusal does not say which frame it is about.
      for (const { reject } of this.pending.values()) reject(new Error(frame.refused.message));
      this.pending.clear();
    } else {
      this.enter("other_build");
    }
  }

  private publish(push: Push): void {
    if ("rounds" in push && this.watched.has(push.rounds.run))
      this.watched.set(push.rounds.run, push.rounds.head);
    for (const listener of this.pushListeners) listener(push);
  }

  private async recover(): Promise<void> {
    if (this.state === "other_build") return;
    if (this.state === "open") this.enter("offline");
    this.enter((await this.transport.signedOut()) ? "signed_out" : "offline");
    setTimeout(() => this.connect(), Math.min(200 * 2 ** this.failures++, MAX_RETRY_MS));
  }

  private enter(state: LinkState): void {
    this.state = state;
    for (const listener of this.stateListeners) listener();
  }
}

function encode(frame: ClientFrame): string {
  // A lone surrogate, as in half a pasted emoji, is not a string to the host.
  return JSON.stringify(frame, (_, value: unknown) =>
    typeof value === "string" ? value.replace(/\p{Surrogate}/gu, "\ufffd") : value,
  );
}
