import { javascript } from "@codemirror/lang-javascript";
import { json } from "@codemirror/lang-json";
import { yaml } from "@codemirror/lang-yaml";
import { syntaxHighlighting } from "@codemirror/language";
import { lintGutter, setDiagnostics } from "@codemirror/lint";
import { EditorState, type Extension } from "@codemirror/state";
import { classHighlighter } from "@lezer/highlight";
import { basicSetup, EditorView } from "codemirror";
import { useEffect, useEffectEvent, useRef, type ReactNode } from "react";
import type { Diagnostic } from "../wire/schema";
import type { CodeProps } from "./Code";
import "./code.css";

function languageOf(path: string): Extension {
  if (/\.json$/i.test(path)) return json();
  if (/\.ya?ml$/i.test(path)) return yaml();
  return /\.[mc]?[jt]s$/i.test(path) ? javascript({ typescript: true }) : [];
}

/** The host counts a column in characters, and the editor in UTF-16 units. */
function offsetOf({ doc }: EditorState, { line, column }: Diagnostic): number {
  const { from, text } = doc.line(Math.max(1, Math.min(line, doc.lines)));
  return from + [...text].slice(0, column - 1).join("").length;
}

export default function CodeMirror({ path, text, onChange, diagnostics, place }: CodeProps): ReactNode {
  const parent = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);
  const changed = useEffectEvent((next: string) => onChange?.(next));
  const create = useEffectEvent(
    () =>
      new EditorView({
        parent: parent.current!,
        doc: text,
        extensions: [
          basicSetup,
          languageOf(path),
          syntaxHighlighting(classHighlighter),
          onChange ? lintGutter() : EditorState.readOnly.of(true),
          EditorView.contentAttributes.of({ "aria-label": path, tabindex: "0" }),
          EditorView.updateListener.of(
            ({ docChanged, state }) => docChanged && changed(state.doc.toString()),
          ),
        ],
      }),
  );
  useEffect(() => {
    view.current = create();
    return () => view.current?.destroy();
  }, []);

  useEffect(() => {
    const { state } = view.current!;
    const marks = (diagnostics ?? [])
      .filter(({ file }) => file === path)
      .map((diagnostic) => {
        const from = offsetOf(state, diagnostic);
        const to = state.wordAt(from)?.to ?? Math.min(from + 1, state.doc.length);
        return { from, to, severity: "error" as const, message: diagnostic.message };
      });
    view.current!.dispatch(setDiagnostics(state, marks));
  }, [diagnostics, path]);

  useEffect(() => {
    if (place?.file !== path) return;
    view.current!.dispatch({
      selection: { anchor: offsetOf(view.current!.state, place) },
      scrollIntoView: true,
    });
    view.current!.focus();
  }, [place, path]);

  return <div className="code" ref={parent} />;
}
