import { accepted } from "../wire/host";
import type { Answer } from "../wire/schema";

/** The answer of a route beside the wire. With a body, it is posted. */
export async function fetched<Data>(path: string, body?: object): Promise<Data> {
  const posted = {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(body),
  };
  const response = await fetch(path, body && posted);
  if (!response.headers.get("content-type")?.includes("json"))
    throw new Error(`${response.status}: ${await response.text()}`);
  return accepted((await response.json()) as Answer) as Data;
}
