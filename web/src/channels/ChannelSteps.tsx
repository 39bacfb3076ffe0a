import type { ReactNode } from "react";
import { CopyButton } from "../design/buttons";
import { messages } from "../i18n/messages";
import type { ChannelKind } from "../wire/schema";

const t = messages({
  paste: ["The text to paste", "要粘贴的文本"],
});

/** What to do at the service. Backticks are a step's only markup. */
export function ChannelSteps({ kind: { steps, to_paste } }: { kind: ChannelKind }): ReactNode {
  return (
    <>
      <ol className="steps" lang="en">
        {steps.map((step) => (
          <li key={step}>
            {step
              .split(/`([^`]+)`/)
              .map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part))}
          </li>
        ))}
      </ol>
      {to_paste && (
        <section className="field" aria-label={t.paste}>
          <div className="row">
            <span className="grow">{t.paste}</span>
            <CopyButton text={to_paste} />
          </div>
          <pre className="text bounded" tabIndex={0}>
            {to_paste.trim()}
          </pre>
        </section>
      )}
    </>
  );
}
