import { useState, type ReactNode } from "react";
import { Link } from "wouter";
import { InspectLink } from "../content/Inspector";
import { When } from "../design/feedback";
import { messages } from "../i18n/messages";
import { who, words } from "../i18n/vocabulary";
import type { Line } from "../wire/schema";
import "./ledger.css";

const t = messages({ hash: ["Hash", "哈希"], previous: ["Previous", "前一行"], author: ["Author", "作者"] });

export function Lines({ lines, chosen }: { lines: Line[]; chosen?: number }): ReactNode {
  return (
    <div className="lines">
      {lines.map((line) => (
        <Row key={line.seq} line={line} chosen={line.seq === chosen} />
      ))}
    </div>
  );
}

function Row({ line, chosen }: { line: Line; chosen: boolean }): ReactNode {
  const [open, setOpen] = useState(chosen);
  return (
    <details open={chosen} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <span className="muted">{line.seq}</span>
        <code>{line.kind}</code>
        <code className="clip muted">{line.payload}</code>
        <span className="muted">
          <When t={line.t} />
        </span>
      </summary>
      {open && (
        <div className="stack tight small">
          <pre className="text">
            {line.payload.split(/(cas:[^"]+)/).map((part, index) =>
              index % 2 ? (
                <InspectLink key={index} kind="content" id={part}>
                  {part}
                </InspectLink>
              ) : (
                part
              ),
            )}
          </pre>
          <dl>
            <dt>{t.author}</dt>
            <dd>{who(line.author)}</dd>
            {line.run && (
              <>
                <dt>{words.run}</dt>
                <dd>
                  <Link href={`/runs/${line.run}?turn=${line.turn}`}>{line.run}</Link>
                  {line.turn > 0 && ` · ${words.turn(line.turn)}`}
                </dd>
              </>
            )}
            <dt>{t.hash}</dt>
            <dd>
              <code>{line.hash}</code>
            </dd>
            <dt>{t.previous}</dt>
            <dd>
              <code>{line.prev}</code>
            </dd>
          </dl>
        </div>
      )}
    </details>
  );
}
