import { renderToStaticMarkup } from "react-dom/server";
import { expect, test } from "vitest";
import { Router } from "wouter";
import { changesIn } from "./changes";
import { spelledOut, withoutColours } from "./inert";
import { withDoubleDollars } from "./maths";
import { Markdown } from "./Markdown";

test("Markdown makes no script, no image and no link but to the web", () => {
  const text =
    "<script>x()</script>\n\n[a](javascript:x()) [b](/signin) ![c](https://example.com/c.png) <img src=d> **e**";
  const html = renderToStaticMarkup(
    <Router ssrPath="/">
      <Markdown text={text} />
    </Router>,
  );
  expect(html.match(/<\w+/g)).toEqual(["<div", "<p", "<a", "<strong"]);
  expect(html).toContain('href="https://example.com/c.png"');
  expect(html).toContain("&lt;script&gt;");
});

test("hidden characters are spelled out, and colours are dropped", () => {
  expect(spelledOut("ls\r\u202e\t好\n")).toBe("ls\\u{d}\\u{202e}\t好\n");
  expect(withoutColours("\u001b[1;31mred\u001b[0m")).toBe("red");
});

test("an edit is a diff of lines, and a write adds all of its own", () => {
  const lines = (args: object): string[] | undefined =>
    changesIn(JSON.stringify(args))?.map(({ sign, text }) => sign + text);
  expect(lines({ old: "a\nb", new: "a\nB\nc" })).toEqual([" a", "-b", "+B", "+c"]);
  expect(lines({ content: "a\n\nb\n" })).toEqual(["+a", "+", "+b"]);
  expect(lines({ content: "a", append: true })).toEqual(["@Added at the end of the file", "+a"]);
  const edits = [
    { old: "a", new: "b" },
    { old: "c", new: "" },
  ];
  const both = ["@Change 1 of 2", "-a", "+b", "@Change 2 of 2", "-c"];
  for (const args of [
    { edits },
    { edits, old: "", new: "" },
    { edits, ...edits[1] },
    { ...edits[0], edits: [edits[1]] },
  ])
    expect(lines(args)).toEqual(both);
  expect(lines({ edits, all: true })).toEqual(["@At every place where it occurs", ...both]);
  expect([lines({ edits: [null] }), lines({ edits, old: "x" })]).toEqual([undefined, undefined]);
  expect([lines({ path: "x" }), changesIn("{")]).toEqual([undefined, undefined]);
});

test("maths is found in each of its spellings, and not in prices or code", () => {
  expect(withDoubleDollars("So $x^2$ and \\( y \\), $$z$$.")).toBe("So $$x^2$$ and $$y$$, $$z$$.");
  expect(withDoubleDollars("\\[\na+b\n\\]\n  $$c$$")).toBe("$$\na+b\n$$\n  $$\n  c\n  $$");
  for (const same of [
    "From $5 to $10, or $5-$8.",
    "US$4/US$5",
    "`$a$` \\$b$",
    "```sh\necho $a$ \\(\n\\[ x \\]\n```",
    "```\n$a$\n$b$",
    "$$a$$ and $$b$$",
  ])
    expect(withDoubleDollars(same)).toBe(same);
});
