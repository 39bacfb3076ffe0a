import { Eraser } from "lucide-react";
import type { ReactNode } from "react";
import { Link, useLocation } from "wouter";
import { useHistoryState } from "wouter/use-browser-location";
import { ConfirmButton } from "../design/commands";
import { Callout } from "../design/feedback";
import { messages } from "../i18n/messages";
import { variant } from "../wire/host";
import type { Forgotten } from "../wire/schema";

const t = messages({
  forget: ["Forget", "遗忘"],
  final: [
    "This cannot be undone. Backups, and what a model's vendor has received, are out of reach.",
    "此操作无法撤销。备份以及模型提供商已收到的内容不在清除范围内。",
  ],
  erased: ["Erased.", "已清除。"],
  counts: (texts: number, runs: number) => [
    `Stored texts changed: ${texts}. Runs that held them: ${runs}.`,
    `改动了 ${texts} 段已存文本，涉及 ${runs} 次运行。`,
  ],
  review: (n: number) => [`Review the memories that rested on it (${n})`, `复核以它为依据的 ${n} 条记忆`],
});

type Forgetting = { id: string; label?: string; consequence: string; after: string };

/** Erases something for good, and goes to `after`, where a `Receipt` says what went. */
export function ForgetButton({ id, label = t.forget, consequence, after }: Forgetting): ReactNode {
  const [, navigate] = useLocation();
  return (
    <ConfirmButton
      command={{ forget: { id } }}
      label={label}
      consequence={`${consequence} ${t.final}`}
      removes={{ kept: id }}
      onDone={(answer) =>
        navigate(after, { replace: true, state: { forgotten: variant(answer, "forgotten") } })
      }
    />
  );
}

export function Receipt(): ReactNode {
  const forgotten = useHistoryState<{ forgotten?: Forgotten } | null>()?.forgotten;
  if (!forgotten) return null;
  const { texts, runs, review } = forgotten;
  return (
    <Callout tone="good" icon={Eraser} role="status" text={`${t.erased} ${t.counts(texts, runs.length)}`}>
      {review.length > 0 && <Link href="/memory?show=review">{t.review(review.length)}</Link>}
    </Callout>
  );
}
