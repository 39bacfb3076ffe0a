import { lazy, Suspense, type ReactNode } from "react";
import { Loading } from "../design/feedback";
import type { Diagnostic } from "../wire/schema";

const CodeMirror = lazy(async () => ({ default: (await import("./CodeMirror")).CodeMirror }));

export interface CodeProps {
  path: string;
  /** What it starts with. Key it by whatever replaces the text. */
  text: string;
  /** Without this, it is read-only. */
  onChange?(text: string): void;
  /** Those of other files are ignored. */
  diagnostics?: Diagnostic[];
  /** The cursor goes there whenever this is another object. */
  place?: Diagnostic;
}

export function Code(props: CodeProps): ReactNode {
  return (
    <Suspense fallback={<Loading />}>
      <CodeMirror {...props} />
    </Suspense>
  );
}
