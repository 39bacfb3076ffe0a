import { Zap } from "lucide-react";
import type { ReactNode } from "react";
import { Callout, When } from "../design/feedback";
import { Aside } from "../design/lists";
import { messages } from "../i18n/messages";

const t = messages({
  from: ["From the host", "来自宿主"],
  rest: ["The rest of what the agent was told", "智能体收到的其余内容"],
});

/** What the host told the agent, drawn so that it cannot be taken for the person's words. */
export function HostMessage({ text, at }: { text: string; at: number }): ReactNode {
  const [first, ...rest] = text.split("\n");
  return (
    <Callout icon={Zap}>
      <p className="muted small">
        {t.from} · <When t={at} />
      </p>
      <p>{first}</p>
      {rest.length > 0 && (
        <Aside className="aside" title={t.rest}>
          <p className="prose">{rest.join("\n")}</p>
        </Aside>
      )}
    </Callout>
  );
}
