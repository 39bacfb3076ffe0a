import { createContext } from "react";
import { messages } from "../i18n/messages";
import { accepted } from "../wire/host";
import type { Answer, RunId } from "../wire/schema";

const t = messages({
  large: (name: string) => [
    `${name} holds over 1 GiB. Split it, or copy it into the workspace on the host's machine.`,
    `${name} 超过 1 GiB。请拆分它，或在宿主所在的机器上把它复制到工作区。`,
  ],
  lost: (name: string) => [
    `${name} could not be sent. Check that it is a file and still there, and try again.`,
    `${name} 未能发送。请确认它是一个文件且仍然存在，然后重试。`,
  ],
});

const MAX_UPLOAD_BYTES = 1 << 30;

/** The folder that a run works in, or else an agent's workspace. */
export interface Whose {
  run?: RunId;
  agent?: string;
}

/** The workspace that the paths in a text lie in. With none, they are only text. */
export const InWorkspace = createContext<Whose | undefined>(undefined);

function address(route: string, { run, agent }: Whose, more: Record<string, string>): string {
  return `${route}?${new URLSearchParams({ ...(run ? { run } : agent ? { agent } : {}), ...more })}`;
}

export function fileUrl(whose: Whose, path: string, inline = false): string {
  return address("/api/file", whose, { path, inline: String(inline) });
}

export function folderHref(whose: Whose, path = "."): string {
  return address("/files", whose, { path });
}

export async function upload(
  whose: Whose,
  path: string,
  file: File,
  how?: "attach" | "replace",
): Promise<Answer> {
  if (file.size > MAX_UPLOAD_BYTES) throw new Error(t.large(file.name));
  const answer = await fetch(address("/api/upload", whose, { path, ...(how && { [how]: "true" }) }), {
    method: "POST",
    body: file,
  })
    .then((response) => response.json() as Promise<Answer>)
    .catch(() => {
      throw new Error(t.lost(file.name));
    });
  return accepted(answer);
}

export async function remove(whose: Whose, path: string): Promise<void> {
  accepted((await (await fetch(fileUrl(whose, path), { method: "DELETE" })).json()) as Answer);
}

/** Without the digest that an attached file is kept under. */
export function nameOf(path: string): string {
  return path
    .replace(/^inbox\/[0-9a-f]{8}-/, "")
    .split("/")
    .at(-1)!;
}

const KINDS = {
  image: /\.(png|jpe?g|gif|webp|svg|avif|bmp|ico)$/i,
  audio: /\.(mp3|wav|ogg|opus|m4a|flac|aac)$/i,
  video: /\.(mp4|webm|mov)$/i,
  pdf: /\.pdf$/i,
  page: /\.html?$/i,
  markdown: /\.(md|markdown)$/i,
  table: /\.[ct]sv$/i,
};

export function kindOf(path: string): keyof typeof KINDS | undefined {
  return (Object.keys(KINDS) as (keyof typeof KINDS)[]).find((kind) => KINDS[kind].test(path));
}

/** The path that a link in a model's text names, if it names one. Some models write `sandbox:` or `file:` before it. */
export function pathIn(href: string): string | undefined {
  const path = href
    .replace(/^(sandbox:(\/mnt\/data\/)?|file:(\/\/)?)/i, "")
    .replace(/(#.*|:\d+(:\d+)?)$/, "");
  if (path === "" || /^([a-z][a-z0-9+.-]*:|\/\/)/i.test(path)) return undefined;
  try {
    return decodeURIComponent(path);
  } catch {
    return path;
  }
}
