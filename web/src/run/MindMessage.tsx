import { Mail } from "lucide-react";
import type { ReactNode } from "react";
import { Markdown } from "../content/Markdown";
import { Badge, Callout, When } from "../design/feedback";
import { badges, smallPrint } from "../design/lists";
import { messages } from "../i18n/messages";
import { words } from "../i18n/vocabulary";
import { toRun } from "../runs/RunLink";
import type { HandbackNote, RunId } from "../wire/schema";

const t = messages({
  reviewed: (by: string) => [`Finished, reviewed by ${by}`, `已完成，由 ${by} 评审`],
});

const verdicts = badges({
  standing: ["Finished, on its own word", "已完成，依据它自己的说明"],
  check: ["Finished, and its check passed", "已完成，并通过检查", "good"],
  stopped: ["Stopped without finishing", "未完成即停止", "warn"],
});

function verdictOf(handback: HandbackNote): ReactNode {
  if ("stopped" in handback) return verdicts.stopped;
  const by = handback.finished.verified_by;
  return by === "standing" || by === "check" ? verdicts[by] : <Badge tone="good">{t.reviewed(by)}</Badge>;
}

interface Sent {
  kind: string;
  from: ReactNode;
  run?: RunId | null;
  text: string;
  at: number;
  handback?: HandbackNote | null;
}

/** What another mind said, drawn so that it cannot be taken for the person's words. */
export function MindMessage({ kind, from, run, text, at, handback }: Sent): ReactNode {
  const because = handback && "stopped" in handback ? handback.stopped.because : "";
  return (
    <Callout icon={Mail}>
      <section className="stack tight" aria-label={kind}>
        <div className="row wrap small notes">
          <strong>{from}</strong>
          {smallPrint(kind, <When t={at} />, handback && verdictOf(handback), toRun(run, words.sender))}
        </div>
        {!text.includes(because) && <p className="prose">{because}</p>}
        <div className="bounded">
          <Markdown text={text} />
        </div>
      </section>
    </Callout>
  );
}
