import { later } from "../design/feedback";
import type { Diagnostic } from "../wire/schema";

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

export const Code = later(() => import("./CodeMirror"));
