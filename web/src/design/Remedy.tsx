import { Check } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { spelledOut } from "../content/inert";
import { messages } from "../i18n/messages";
import { sendThen, useCommand } from "../wire/readings";
import type { Remedy } from "../wire/schema";
import { cureOf } from "./cures";

const t = messages({ done: ["Done", "已完成"] });

/** What cures a failure: a button where one command does, and otherwise a link to the very row or form. */
export function RemedyAction({
  remedy,
  onDone,
}: {
  remedy: Remedy | null | undefined;
  /** Called once a button's command has been carried out. */
  onDone?(): void;
}): ReactNode {
  const sending = useCommand();
  const cure = remedy && cureOf(remedy);
  if (!cure) return null;
  // A label may hold a path or an address that a model wrote.
  const label = spelledOut(cure.label);
  return (
    <span className="remedy">
      {"href" in cure ? (
        <Link className="button" href={cure.href}>
          {label}
        </Link>
      ) : sending.isSuccess ? (
        <span className="badge" data-tone="good" role="status">
          <Check />
          {t.done}
        </span>
      ) : (
        <button
          type="button"
          disabled={sending.isPending}
          onClick={() => sendThen(sending, cure.command, onDone)}
        >
          {label}
        </button>
      )}
      {sending.error && <span role="alert">{sending.error.message}</span>}
    </span>
  );
}
