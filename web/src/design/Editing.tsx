import type { ReactNode } from "react";
import { words } from "../i18n/vocabulary";
import { Sender, useGuard } from "../wire/revisions";
import type { Thing } from "../wire/schema";
import { DialogButton, focusField, type Opener } from "./Dialog";
import { Loaded } from "./feedback";

/** Draws a form from the thing as it is now. The host refuses the form once anyone else has changed the thing. */
export function Editing({ thing, children }: { thing: Thing; children: ReactNode }): ReactNode {
  return (
    <Loaded reading={useGuard(thing)}>
      {(send) => (
        <div className="stack" ref={focusField}>
          <Sender value={send}>{children}</Sender>
        </div>
      )}
    </Loaded>
  );
}

/** Opens a form that changes a thing. */
export function EditButton({ thing, children, ...opener }: Partial<Opener> & { thing: Thing }): ReactNode {
  return (
    <DialogButton className="quiet" label={words.edit} {...opener}>
      <Editing thing={thing}>{children}</Editing>
    </DialogButton>
  );
}
