import { Check } from "lucide-react";
import type { ReactNode } from "react";
import { Badge, Callout } from "../design/feedback";
import { messages } from "../i18n/messages";
import type { BuildReport, Diagnostic } from "../wire/schema";

const t = messages({
  checks: ["Checks that ran:", "已运行的检查："],
  skipped: ["Not checked:", "未检查："],
  cached: ["From an earlier build of the same files", "来自相同文件的先前构建"],
});

/** With `onPlace`, each diagnostic leads to its place. */
export function Report({
  report: { checks, skipped, cached, diagnostics },
  onPlace,
}: {
  report: BuildReport;
  onPlace?(place: Diagnostic): void;
}): ReactNode {
  return (
    <>
      {diagnostics.length > 0 && (
        <Callout tone="bad">
          <div className="stack tight bounded">
            {diagnostics.map((diagnostic, index) => {
              const place = `${diagnostic.file}:${diagnostic.line}:${diagnostic.column}`;
              return (
                <p key={index} className="diagnostic">
                  {onPlace ? (
                    <button onClick={() => onPlace({ ...diagnostic })}>{place}</button>
                  ) : (
                    <code>{place}</code>
                  )}{" "}
                  {diagnostic.message}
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
