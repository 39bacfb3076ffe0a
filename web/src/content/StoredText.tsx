import type { ReactNode } from "react";
import { Loaded } from "../design/feedback";
import { useSnapshot } from "../wire/readings";
import type { Query } from "../wire/schema";
import { spelledOut } from "./inert";

type Texts = Extract<Query, { content: unknown } | { library: unknown } | { skill_file: unknown }>;

/** A text that the host keeps. What cannot be seen in it is spelled out, since a model reads it all the same. */
export function StoredText({ query, whole }: { query: Texts; whole?: boolean }): ReactNode {
  const reading = useSnapshot(query);
  const text = spelledOut(reading.data?.text.replaceAll("\r\n", "\n") ?? "");
  return (
    <Loaded reading={reading}>
      <pre className={whole ? "text" : "text bounded"} tabIndex={0}>
        {text}
      </pre>
    </Loaded>
  );
}
