import { type ReactNode } from "react";
import { Link } from "wouter";
import { InspectLink } from "../content/Inspector";
import { When } from "../design/feedback";
import { Facts, Lazy } from "../design/lists";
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
  const summary = (
    <>
      <span className="muted">{line.seq}</span>
      <code>{line.kind}</code>
      <code className="clip muted">{line.payload}</code>
      <span className="muted">
        <When t={line.t} />
      </span>
    </>
  );
  return (
    <Lazy className="" title={summary} open={chosen}>
      <div className="stack tight small">
        <pre className="text">
          {line.payload
            .split(/(cas:[^"]+)/)
            .map((part, index) => (index % 2 ? <InspectLink key={index} label={part} id={part} /> : part))}
        </pre>
        <Facts
          rows={{
            [t.author]: who(line.author),
            [words.run]: line.run && (
              <>
                <Link href={`/runs/${line.run}?turn=${line.turn}`}>{line.run}</Link>
                {line.turn > 0 && ` · ${words.turn(line.turn)}`}
              </>
            ),
            [t.hash]: <code>{line.hash}</code>,
            [t.previous]: <code>{line.prev}</code>,
          }}
        />
      </div>
    </Lazy>
  );
}
