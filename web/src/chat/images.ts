import { dataUrl } from "../content/dataUrl";
import { messages } from "../i18n/messages";

export const IMAGE_TYPES = ["image/png", "image/jpeg", "image/gif", "image/webp"];
const MAX_IMAGES = 10;
/** The host scales to these too, but a photo must first fit a frame. */
const MAX_BYTES = 3840 << 10;
const MAX_SIDE = 2000;
/** A frame of the wire holds 8 MiB, and the text needs some of it. */
const MAX_ENCODED = (8 << 20) - (64 << 10);

const t = messages({
  type: ["That is not a PNG, JPEG, GIF or WebP image.", "这不是 PNG、JPEG、GIF 或 WebP 图片。"],
  many: [`A message may hold ${MAX_IMAGES} images.`, `一条消息最多包含 ${MAX_IMAGES} 张图片。`],
  full: [
    "The images of one message may hold about 6 MiB together. Send this one in the next.",
    "一条消息的图片合计最多约 6 MiB，请在下一条消息中发送这一张。",
  ],
});

export interface Attached {
  name: string;
  /** A `data:` URL. */
  url: string;
}

export async function readImage(file: File): Promise<Attached> {
  if (!IMAGE_TYPES.includes(file.type)) throw new Error(t.type);
  // This turns it upright.
  const image = await createImageBitmap(file).catch(() => {
    throw new Error(t.type);
  });
  const scale = Math.min(1, MAX_SIDE / Math.max(image.width, image.height));
  const fitted = scale === 1 && file.size <= MAX_BYTES ? file : await scaled(image, scale, file.type);
  image.close();
  return { name: file.name, url: await dataUrl(fitted) };
}

async function scaled(image: ImageBitmap, scale: number, type: string): Promise<Blob> {
  const side = (pixels: number): number => Math.max(1, Math.round(pixels * scale));
  const canvas = new OffscreenCanvas(side(image.width), side(image.height));
  const context = canvas.getContext("2d")!;
  // JPEG has no transparency, and dark text on none would vanish on black.
  context.fillStyle = "white";
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.imageSmoothingQuality = "high";
  context.drawImage(image, 0, 0, canvas.width, canvas.height);
  // JPEG would blur the text of a screenshot.
  const png = type === "image/png" ? await canvas.convertToBlob() : undefined;
  return png && png.size <= MAX_BYTES ? png : canvas.convertToBlob({ type: "image/jpeg", quality: 0.85 });
}

export function withImage(held: Attached[], image: Attached): Attached[] {
  const all = [...held, image];
  if (all.length > MAX_IMAGES) throw new Error(t.many);
  if (all.reduce((sum, { url }) => sum + url.length, 0) > MAX_ENCODED) throw new Error(t.full);
  return all;
}
