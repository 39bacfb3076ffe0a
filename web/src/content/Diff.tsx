import { createPatch } from "diff";
import { useMemo, useState, type ReactNode } from "react";
import { Button } from "../design/buttons";
import { messages } from "../i18n/messages";
import { patchLines, type ChangedLine } from "./changes";
import { spelledOut } from "./inert";

const t = messages({
  noLines: ["There are no lines to show.", "没有可显示的行。"],
  rest: (n: number) => [`Show the other ${n} lines`, `显示其余 ${n} 行`],
});

const MAX_EDIT_LINES = 2000;

type Texts = { before: string; after: string; atFirst?: number };

/** The lines that differ between two texts, with a few around them. */
export function TextDiff({ before, after, atFirst = 200 }: Texts): ReactNode {
  const lines = useMemo(() => {
    const [old, next] = [before, after].map((text) => text.replace(/(?<=[^\n])$/, "\n")) as [string, string];
    const patch = (from: string, to: string): string | undefined =>
      createPatch("", from, to, "", "", { maxEditLength: from && to ? MAX_EDIT_LINES : Infinity });
    const changes = patch(old, next);
    return (changes ? [changes] : [patch(old, ""), patch("", next)]).flatMap((part) =>
      patchLines(part ?? ""),
    );
  }, [before, after]);
  return <Diff lines={lines} atFirst={atFirst} />;
}

export function UnifiedDiff({ patch, atFirst = 300 }: { patch: string; atFirst?: number }): ReactNode {
  const lines = useMemo(() => patchLines(patch), [patch]);
  return lines.length ? <Diff lines={lines} atFirst={atFirst} /> : <p className="muted small">{t.noLines}</p>;
}

export function Diff({ lines, atFirst }: { lines: ChangedLine[]; atFirst: number }): ReactNode {
  const [whole, setWhole] = useState(lines.length <= atFirst + 1);
  return (
    <>
      <pre className="diff bounded" tabIndex={0}>
        {(whole ? lines : lines.slice(0, atFirst)).map(({ sign, text }, index) => (
          <span key={index} data-sign={sign}>
            {spelledOut(text)}
          </span>
        ))}
      </pre>
      {!whole && (
        <div>
          <Button className="quiet" label={t.rest(lines.length - atFirst)} onClick={() => setWhole(true)} />
        </div>
      )}
    </>
  );
}
