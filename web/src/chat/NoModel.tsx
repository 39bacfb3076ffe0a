import type { ReactNode } from "react";
import { Link } from "wouter";
import { Callout } from "../design/feedback";
import { messages } from "../i18n/messages";

const t = messages({
  none: ["The agent has no model yet, so it cannot answer.", "智能体还没有模型，因此无法回答。"],
  add: ["Add a model", "添加模型"],
});

export function NoModel(): ReactNode {
  return (
    <Callout tone="warn">
      {t.none} <Link href="/welcome">{t.add}</Link>
    </Callout>
  );
}
