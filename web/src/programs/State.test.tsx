import { renderToStaticMarkup } from "react-dom/server";
import { expect, test } from "vitest";
import type { Agent, DeclaredState } from "../wire/schema";
import { Declared } from "./State";

const agent: Agent = { id: "agent_1", name: "ada", ready: true, instructions: "", workspace: "/", minds: [] };
const declared: DeclaredState = {
  key: "tally",
  purpose: "",
  scope: "agent",
  schema: {},
  version: 1,
  visibility: "owner",
  editors: [],
  settings: false,
};

test("a value that cannot be read is shown as damaged, and not as missing", () => {
  const values = [{ owner: agent.id, flaw: "it is not JSON" }];
  const shown = renderToStaticMarkup(<Declared agent={agent} saved={{ program: "p", declared, values }} />);
  expect(shown).toMatch(/This value is damaged.*it is not JSON/);
  expect(shown).not.toContain("Nothing is saved");
});
