import { lazy, Suspense, type ReactNode } from "react";
import { CopyButton } from "../design/buttons";

const Coloured = lazy(() => import("./Coloured"));

/** Colouring is done again for each piece of a reply that streams. */
const MAX_COLOURED = 30_000;

export function CodeBlock({ code, language }: { code: string; language?: string }): ReactNode {
  return (
    <div className="code-block">
      <div className="row muted small">
        <span className="grow clip">{language}</span>
        <CopyButton text={code} />
      </div>
      <pre tabIndex={0}>
        <code>
          {language && code.length <= MAX_COLOURED ? (
            <Suspense fallback={code}>
              <Coloured code={code} language={language} />
            </Suspense>
          ) : (
            code
          )}
        </code>
      </pre>
    </div>
  );
}
