import { useState, type ReactNode } from "react";
import { messages } from "../i18n/messages";
import type { ChangedLine } from "./changes";
import { spelledOut } from "./inert";

const t = messages({ rest: [(n: number) => `Show the other ${n} lines`, (n: number) => `显示其余 ${n} 行`] });

export function Diff({ lines, atFirst }: { lines: ChangedLine[]; atFirst: number }): ReactNode {
  const [whole, setWhole] = useState(lines.length <= atFirst + 1);
  return (
    <>
      <pre className="diff bounded">
        {(whole ? lines : lines.slice(0, atFirst)).map(({ sign, text }, index) => (
          <span key={index} data-sign={sign}>
            {spelledOut(text)}
          </span>
        ))}
      </pre>
      {!whole && (
        <div>
          <button className="quiet" onClick={() => setWhole(true)}>
            {t.rest(lines.length - atFirst)}
          </button>
        </div>
      )}
    </>
  );
}
