import type { ReactNode } from "react";
import { spelledOut, withoutColours } from "../content/inert";
import { messages } from "../i18n/messages";
import { words } from "../i18n/vocabulary";
import type { Moment, MomentKind } from "../wire/schema";

const kinds: Record<MomentKind, string> = messages({
  heard: ["Heard", "收到"],
  said: ["Said", "回复"],
  called: ["Called", "调用"],
  result: ["Result", "结果"],
  ended: ["Ended", "结束"],
});

export function MomentView({ moment: { turn, kind, text } }: { moment: Moment }): ReactNode {
  return (
    <div className="moment">
      <p className="muted small">
        {kinds[kind]}
        {turn > 0 && ` · ${words.turn(turn)}`}
      </p>
      <pre>{spelledOut(withoutColours(text))}</pre>
    </div>
  );
}
