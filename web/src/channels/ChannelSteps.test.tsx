import { renderToStaticMarkup } from "react-dom/server";
import { expect, test } from "vitest";
import { ChannelSteps } from "./ChannelSteps";

test("a step is text, but for what stands between two backticks", () => {
  const steps = ["Send `<b>` to *them* at https://example.com.", "A lone ` stays."];
  const kind = { name: "pigeon", title: "Pigeon", steps, fields: [], abilities: [] };
  expect(renderToStaticMarkup(<ChannelSteps kind={kind} />)).toContain(
    "<li>Send <code>&lt;b&gt;</code> to *them* at https://example.com.</li><li>A lone ` stays.</li>",
  );
});
