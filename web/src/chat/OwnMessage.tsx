import { Pencil } from "lucide-react";
import { useState, type ReactNode } from "react";
import { Said } from "../content/Media";
import { parted } from "../content/mentions";
import { Button, CopyButton } from "../design/buttons";
import { CommandForm } from "../design/forms";
import { messages } from "../i18n/messages";
import { words } from "../i18n/vocabulary";
import type { RunId } from "../wire/schema";
import { enterSends } from "./Composer";

const t = messages({
  edited: ["Edited message", "修改后的消息"],
  resend: ["Send again", "重新发送"],
  hint: [
    "This takes the place of your message and of all that followed it. What the agent has done stays done.",
    "它会取代原消息及其后的全部内容。智能体已经做过的事不会撤销。",
  ],
});

/** A message of the owner's. With the `run` that it began, it can be edited and sent again. */
export function OwnMessage({ text, run }: { text: string; run?: RunId }): ReactNode {
  const [editing, setEditing] = useState(false);
  const [typed, rest] = parted(text);
  if (editing && run)
    return (
      <CommandForm
        submit={t.resend}
        command={(entries) => ({
          resend: { run, text: [entries.exact("text"), rest].filter(Boolean).join("\n") },
        })}
        onDone={() => setEditing(false)}
        beside={<Button label={words.cancel} onClick={() => setEditing(false)} />}
      >
        <textarea
          className="fitted"
          name="text"
          autoFocus
          aria-label={t.edited}
          defaultValue={typed}
          onFocus={({ target }) => target.setSelectionRange(typed.length, typed.length)}
          onKeyDown={enterSends()}
        />
        <p className="muted small">{t.hint}</p>
      </CommandForm>
    );
  return (
    <div className="own">
      <div className="message">
        <Said text={text} />
      </div>
      <div className="row actions">
        <CopyButton text={typed} />
        {run && (
          <Button className="quiet" icon={Pencil} label={words.edit} onClick={() => setEditing(true)} />
        )}
      </div>
    </div>
  );
}
