/** Spells out the characters that would hide or reorder text, so that what is approved is what is seen. */
export function spelledOut(text: string): string {
  return text.replace(
    /(?![\n\t])[\p{Cc}\p{Cf}]/gu,
    (hidden) => `\\u{${hidden.codePointAt(0)!.toString(16)}}`,
  );
}

const ESCAPE = "\u001b";
const COLOURS = new RegExp(`${ESCAPE}\\[[0-9;?]*[A-Za-z]`, "g");

/** A command's output without its colour and cursor codes. */
export function withoutColours(text: string): string {
  return text.replace(COLOURS, "");
}

/** Only whole web and mail addresses become links. A relative one would lead into the workbench. */
export function safeLink(url: string): string | undefined {
  return /^(https?:\/\/|mailto:)/i.test(url) ? url : undefined;
}
