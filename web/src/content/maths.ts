const CODE = /(`{3,}|~{3,})[^]*?(?:\1|$(?![^]))|(`+)[^`\n].*?\2|\\\$/;
const BLOCK = /^([ \t]*)(?:\\\[|\$\$)\s*((?:(?!\$\$)[^]){1,4000}?)\s*(?:\\\]|\$\$)[ \t]*$/;
const INLINE = /\$\$[^$]{1,4000}\$\$|\\\((.{1,1000}?)\\\)/;
/** Prices are no maths: a formula has no space inside its dollars, and no word or digit beside them. */
const DOLLARS = /(?<![\w$])\$([^\s$](?:[^$`\n]{0,500}[^\s$\\`])?)\$(?![\w$])/;
const ANY = new RegExp([CODE, BLOCK, INLINE, DOLLARS].map(({ source }) => source).join("|"), "gm");

/** Models mark maths in four ways. This writes them all with the double dollars that the parser reads. */
export function withDoubleDollars(text: string): string {
  return text.replace(
    ANY,
    (whole, _fence, _ticks, indent?: string, block?: string, round?: string, dollars?: string) => {
      if (block) return `${indent}$$\n${indent}${block}\n${indent}$$`;
      const inline = round ?? dollars;
      return inline ? `$$${inline.trim()}$$` : whole;
    },
  );
}
