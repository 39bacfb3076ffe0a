import { lazy, Suspense, type ReactNode } from "react";
import { DialogButton } from "../design/Dialog";
import { Loading } from "../design/feedback";
import { titles } from "../i18n/titles";
import type { UsageKind } from "../wire/schema";

const Usage = lazy(async () => ({ default: (await import("./Usage")).Usage }));

export function UsageButton(props: { what: UsageKind; only?: string }): ReactNode {
  return (
    <DialogButton wide className="quiet" label={titles.usage} title={props.only ?? titles.usage}>
      {() => (
        <Suspense fallback={<Loading />}>
          <Usage {...props} />
        </Suspense>
      )}
    </DialogButton>
  );
}
