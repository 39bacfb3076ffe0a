import { dataUrl } from "../content/dataUrl";

const IMAGE_TYPES = ["image/png", "image/jpeg", "image/gif", "image/webp"];
const MAX_IMAGES = 10;
/** The host scales to these too, but a photo must first fit a frame. */
const MAX_BYTES = 3840 << 10;
const MAX_SIDE = 2000;
/** A frame of the wire holds 8 MiB, and the text needs some of it. */
const MAX_ENCODED = 7 << 20;

/** It as a model is shown it, if it is a picture and the message has room. Any file also goes to the workspace. */
export async function asImage(file: File, held: (string | undefined)[]): Promise<string | undefined> {
  // This turns it upright.
  const image = file.type.startsWith("image/") && (await createImageBitmap(file).catch(() => undefined));
  if (!image) return undefined;
  const scale = Math.min(1, MAX_SIDE / Math.max(image.width, image.height));
  const fits = scale === 1 && file.size <= MAX_BYTES && IMAGE_TYPES.includes(file.type);
  const url = await dataUrl(fits ? file : await scaled(image, scale, file.type));
  image.close();
  const all = [...held.filter((it) => it !== undefined), url];
  return all.length <= MAX_IMAGES && all.reduce((sum, it) => sum + it.length, 0) <= MAX_ENCODED
    ? url
    : undefined;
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
