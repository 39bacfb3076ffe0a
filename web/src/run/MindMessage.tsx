import { Mail } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { Markdown } from "../content/Markdown";
import { Badge, Callout, When } from "../design/feedback";
import { messages } from "../i18n/messages";
import { words } from "../i18n/vocabulary";
import type { HandbackNote, RunId } from "../wire/schema";

const t = messages({
  standing: ["Finished, on its own word", "已完成，依据它自己的说明"],
  check: ["Finished, and its check passed", "已完成，并通过检查"],
  reviewed: (by: string) => [`Finished, reviewed by ${by}`, `已完成，由 ${by} 评审`],
  stopped: ["Stopped without finishing", "未完成即停止"],
});

function Verdict({ handback }: { handback: HandbackNote }): ReactNode {
  if ("stopped" in handback) return <Badge tone="warn">{t.stopped}</Badge>;
  const by = handback.finished.verified_by;
  if (by === "standing") return <Badge>{t.standing}</Badge>;
  return <Badge tone="good">{by === "check" ? t.check : t.reviewed(by)}</Badge>;
}

/** What another mind said, drawn so that it cannot be taken for the person's words. */
export function MindMessage({
  kind,
  from,
  run,
  text,
  at,
  handback,
}: {
  kind: string;
  from: ReactNode;
  run?: RunId | null;
  text: string;
  at: number;
  handback?: HandbackNote | null;
}): ReactNode {
  const because = handback && "stopped" in handback ? handback.stopped.because : "";
  return (
    <Callout icon={Mail}>
      <section className="stack tight" aria-label={kind}>
        <div className="row wrap small notes">
          <span>
            <strong>{from}</strong>
            <span className="muted">
              {" "}
              · {kind} · <When t={at} />
            </span>
          </span>
          {handback && <Verdict handback={handback} />}
          {run && <Link href={`/runs/${run}`}>{words.sender}</Link>}
        </div>
        {!text.includes(because) && <p className="prose">{because}</p>}
        <div className="bounded">
          <Markdown text={text} />
        </div>
      </section>
    </Callout>
  );
}
