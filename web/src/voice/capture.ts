import { messages } from "../i18n/messages";

const t = messages({
  insecure: [
    "Browsers offer the microphone only on this machine's own address or over HTTPS.",
    "浏览器只在本机地址或 HTTPS 下提供麦克风。",
  ],
  refused: (why: string) => [
    `The microphone could not be opened (${why}). Check this site's permission in the browser.`,
    `无法打开麦克风（${why}）。请在浏览器中检查此网站的权限。`,
  ],
});

/** In base64, a recording must fit one frame of the wire. */
const MAX_BYTES = 5 << 20;

export interface Capture {
  /** Comes when the capture has stopped, which it does by itself before it grows too large to send. */
  recording: Promise<Blob>;
  stop(): void;
}

export async function capture(): Promise<Capture> {
  if (!isSecureContext) throw new Error(t.insecure);
  const stream = await navigator.mediaDevices.getUserMedia({ audio: true }).catch((error: Error) => {
    throw new Error(t.refused(error.message));
  });
  const recorder = new MediaRecorder(stream, { audioBitsPerSecond: 48_000 });
  const chunks: Blob[] = [];
  const stop = (): void => {
    recorder.stop();
    for (const track of stream.getTracks()) track.stop();
  };
  recorder.addEventListener("dataavailable", ({ data }) => {
    chunks.push(data);
    if (new Blob(chunks).size > MAX_BYTES) stop();
  });
  recorder.start(1000);
  return {
    stop,
    recording: new Promise((resolve) => recorder.addEventListener("stop", () => resolve(new Blob(chunks)))),
  };
}
