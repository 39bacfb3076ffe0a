import type { ReactNode } from "react";
import { DialogButton } from "../design/Dialog";
import { later } from "../design/feedback";
import { titles } from "../i18n/titles";
import type { UsageKind } from "../wire/schema";

const Usage = later(() => import("./Usage"));

export function UsageButton(props: { what: UsageKind; only?: string }): ReactNode {
  return (
    <DialogButton wide className="quiet" label={titles.usage} title={props.only ?? titles.usage}>
      <Usage {...props} />
    </DialogButton>
  );
}
