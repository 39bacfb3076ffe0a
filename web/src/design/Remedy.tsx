import { Check } from "lucide-react";
import type { ReactNode } from "react";
import { spelledOut } from "../content/inert";
import { messages } from "../i18n/messages";
import { useCommand } from "../wire/readings";
import type { Remedy } from "../wire/schema";
import { Button, LinkButton } from "./buttons";
import { cureOf } from "./cures";

const t = messages({ done: ["Done", "已完成"] });

/** What cures a failure: a button where one command does, and otherwise a link to the very row or form. */
export function RemedyAction({ remedy }: { remedy: Remedy | null | undefined }): ReactNode {
  const sending = useCommand();
  const cure = remedy && cureOf(remedy);
  if (!cure) return null;
  // A label may hold a path or an address that a model wrote.
  const label = spelledOut(cure.label);
  return (
    <span className="remedy">
      {"href" in cure ? (
        <LinkButton to={cure.href} label={label} />
      ) : sending.isSuccess ? (
        <span className="badge" data-tone="good" role="status">
          <Check />
          {t.done}
        </span>
      ) : (
        <Button label={label} busy={sending.isPending} onClick={() => sending.mutate(cure.command)} />
      )}
      {sending.error && <span role="alert">{sending.error.message}</span>}
    </span>
  );
}
