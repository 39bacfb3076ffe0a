import { Check } from "lucide-react";
import type { ReactNode } from "react";
import { Button } from "../design/buttons";
import { Badge, Callout } from "../design/feedback";
import { messages } from "../i18n/messages";
import type { BuildReport, Diagnostic } from "../wire/schema";

const t = messages({
  checks: ["Checks that ran:", "已运行的检查："],
  skipped: ["Not checked:", "未检查："],
  cached: ["From an earlier build of the same files", "来自相同文件的先前构建"],
});

/** With `onPlace`, each diagnostic leads to its place. */
export function Report({ onPlace, ...report }: BuildReport & { onPlace?(at: Diagnostic): void }): ReactNode {
  const { checks, skipped, cached, diagnostics } = report;
  return (
    <>
      {diagnostics.length > 0 && (
        <Callout tone="bad">
          <div className="stack tight bounded">
            {diagnostics.map((it, index) => {
              const place = `${it.file}:${it.line}:${it.column}`;
              const where = onPlace ? (
                <Button className="mono" label={place} onClick={() => onPlace({ ...it })} />
              ) : (
                <code>{place}</code>
              );
              return (
                <p key={index}>
                  {where} {it.message}
                </p>
              );
            })}
          </div>
        </Callout>
      )}
      <div className="row wrap muted small">
        {checks.length > 0 && t.checks}
        {checks.map((check) => (
          <Badge key={check}>
            {diagnostics.length === 0 && <Check />}
            {check}
          </Badge>
        ))}
        {cached && t.cached}
      </div>
      {skipped.map((why) => (
        <p key={why} className="muted small">
          {t.skipped} {why}
        </p>
      ))}
    </>
  );
}
