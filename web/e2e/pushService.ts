import { createECDH, createPublicKey, randomBytes, verify, type ECDH } from "node:crypto";
import { EventEmitter, once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import { createRequire } from "node:module";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { expect, onTestFinished } from "vitest";

const ece = createRequire(import.meta.url)("http_ece") as {
  decrypt(body: Buffer, keys: { version: string; privateKey: ECDH; authSecret: Buffer }): Buffer;
};

export interface Pushed {
  kind: string;
  text: string;
  path: string;
}

/** A push service with one subscription. It checks each request as RFC 8030 and RFC 8292 ask, and decrypts as its browser would. */
export class PushService {
  /** The statuses that it gives next, before it goes back to taking messages. */
  refusals: number[] = [];
  /** The key that the subscription was made for. */
  serverKey = "";
  origin = "";
  readonly unread: Pushed[] = [];
  private readonly faults: unknown[] = [];
  private readonly arrivals = new EventEmitter();
  private readonly browser = createECDH("prime256v1");
  private readonly auth = randomBytes(16);
  readonly keys = { p256dh: this.browser.generateKeys("base64url"), auth: this.auth.toString("base64url") };

  static async start(): Promise<PushService> {
    const service = new PushService();
    const server = createServer(async (request, response) => {
      const status = service.refusals.shift() ?? 201;
      try {
        const pushed = service.opened(request, await buffer(request));
        if (status === 201) service.unread.push(pushed);
      } catch (fault) {
        service.faults.push(fault);
      }
      response.writeHead(status).end();
      service.arrivals.emit("request");
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    service.origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    onTestFinished(() => {
      server.close().closeAllConnections();
      expect(service.faults).toEqual([]);
    });
    return service;
  }

  get endpoint(): string {
    return `${this.origin}/send/capability-of-the-test`;
  }

  async next(): Promise<Pushed> {
    while (this.unread.length + this.faults.length === 0) await once(this.arrivals, "request");
    expect(this.faults).toEqual([]);
    return this.unread.shift()!;
  }

  private opened({ method, headers }: IncomingMessage, body: Buffer): Pushed {
    expect([method, headers["content-encoding"], Number(headers.ttl) > 0, body.length <= 4096]).toEqual([
      "POST",
      "aes128gcm",
      true,
      true,
    ]);
    const [, head, claims, signature, sender] = /^vapid t=([\w-]+)\.([\w-]+)\.([\w-]+), k=([\w-]+)$/.exec(
      headers.authorization!,
    )!;
    const bytes = (text?: string): Buffer => Buffer.from(text!, "base64url");
    const [x, y] = [1, 33].map((at) => bytes(sender).toString("base64url", at, at + 32));
    const key = createPublicKey({ format: "jwk", key: { kty: "EC", crv: "P-256", x, y } });
    const isSigned = verify(
      "sha256",
      Buffer.from(`${head}.${claims}`),
      { key, dsaEncoding: "ieee-p1363" },
      bytes(signature),
    );
    const { alg, aud, exp, sub } = {
      ...JSON.parse(String(bytes(head))),
      ...JSON.parse(String(bytes(claims))),
    };
    expect([sender, isSigned, alg, aud]).toEqual([this.serverKey, true, "ES256", this.origin]);
    expect(Math.ceil((exp - Date.now() / 1000) / 86_400)).toBe(1);
    expect(sub).toMatch(/^(mailto:|https:)(?!.*localhost)/);
    return JSON.parse(
      String(ece.decrypt(body, { version: "aes128gcm", privateKey: this.browser, authSecret: this.auth })),
    );
  }
}
