import type { RootContent } from "hast";
import { common, createLowlight } from "lowlight";
import { memo, type ReactNode } from "react";

const lowlight = createLowlight(common);

function drawn(node: RootContent, index: number): ReactNode {
  if (node.type !== "element") return node.type === "text" && node.value;
  return (
    <span key={index} className={(node.properties.className as string[]).join(" ")}>
      {node.children.map(drawn)}
    </span>
  );
}

export default memo(function Coloured({ code, language }: { code: string; language: string }): ReactNode {
  return lowlight.registered(language) ? lowlight.highlight(language, code).children.map(drawn) : code;
});
