import { dataUrl } from "../content/dataUrl";
import { messages } from "../i18n/messages";

export const IMAGE_TYPES = ["image/png", "image/jpeg", "image/gif", "image/webp"];
const MAX_IMAGES = 10;
const MAX_KIB = 3840;
const MAX_SIDE = 8000;
/** A frame of the wire holds 8 MiB, and the text needs some of it. */
const MAX_ENCODED = (8 << 20) - (64 << 10);

const t = messages({
  type: ["That is not a PNG, JPEG, GIF or WebP image.", "这不是 PNG、JPEG、GIF 或 WebP 图片。"],
  many: [`A message may hold ${MAX_IMAGES} images.`, `一条消息最多包含 ${MAX_IMAGES} 张图片。`],
  heavy: [`An image may hold ${MAX_KIB} KiB. Make it smaller.`, `单张图片最大 ${MAX_KIB} KiB，请先缩小。`],
  wide: [
    `An image may be ${MAX_SIDE} pixels wide and high. Crop it or scale it down.`,
    `图片的宽和高最多 ${MAX_SIDE} 像素，请先裁剪或缩小。`,
  ],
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
  if (file.size > MAX_KIB << 10) throw new Error(t.heavy);
  const image = new Image();
  image.src = await dataUrl(file);
  await image.decode().catch(() => {
    throw new Error(t.type);
  });
  if (Math.max(image.naturalWidth, image.naturalHeight) > MAX_SIDE) throw new Error(t.wide);
  return { name: file.name, url: image.src };
}

export function withImage(held: Attached[], image: Attached): Attached[] {
  const all = [...held, image];
  if (all.length > MAX_IMAGES) throw new Error(t.many);
  if (all.reduce((sum, { url }) => sum + url.length, 0) > MAX_ENCODED) throw new Error(t.full);
  return all;
}
