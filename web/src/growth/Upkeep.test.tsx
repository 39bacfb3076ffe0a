import { renderToStaticMarkup } from "react-dom/server";
import { expect, test } from "vitest";
import type { MigrationItem } from "../wire/schema";
import { ProgramRow } from "./Upkeep";

test("a program that is behind shows each item's state, and what replaces a deprecated member", () => {
  const deprecates = { member: "old", replacement: "fresh", until: 5 };
  const items: MigrationItem[] = [
    { version: 2, state: "declined", note: { id: "extra", text: "An offer.", optional: true } },
    { version: 3, state: "blocked", note: { id: "rename", text: "A name.", optional: false, deprecates } },
  ];
  const shown = renderToStaticMarkup(
    <ProgramRow program={{ program: "main", at: 2, uses: [], items }} latest={3} />,
  );
  expect(shown).toMatch(/version 2 of 3.*Declined.*Optional.*Blocked.*Use fresh in place of old/);
});
