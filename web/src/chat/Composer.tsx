import { ArrowUp, Square } from "lucide-react";
import { useState, type ReactNode } from "react";
import { useLocation } from "wouter";
import { Problem } from "../design/feedback";
import { CommandButton } from "../design/forms";
import { messages } from "../i18n/messages";
import { words } from "../i18n/vocabulary";
import { variant } from "../wire/host";
import { useCommand } from "../wire/readings";
import type { ConversationId, RunSummary } from "../wire/schema";

const t = messages({
  message: ["Message", "消息"],
  write: ["Write a message…", "输入消息…"],
  steerHint: ["Steer this run…", "引导此运行…"],
  answerHint: ["Write your answer…", "输入你的回答…"],
  answer: ["Answer", "回答"],
  send: ["Send", "发送"],
  steer: ["Steer", "引导"],
});

/** Unsent text by conversation, so that looking at another page loses nothing. */
const unsent = new Map<ConversationId | undefined, string>();

export function Composer({
  conversation,
  active,
}: {
  conversation?: ConversationId;
  active?: RunSummary;
}): ReactNode {
  const [, navigate] = useLocation();
  const [text, setText] = useState(unsent.get(conversation) ?? "");
  const sending = useCommand();
  const keyboard = matchMedia("(pointer: fine), (pointer: none)").matches;
  const asked = active?.held === "message";
  const ready = text.trim() !== "" && !sending.isPending;

  function write(next: string): void {
    unsent.set(conversation, next);
    setText(next);
  }

  function send(): void {
    if (!ready) return;
    sending.mutate(
      { say: { text, conversation } },
      {
        onSuccess(answer) {
          write("");
          document.querySelector(".thread")?.scrollTo(0, 0);
          if (!conversation) navigate(`/chat/${variant(answer, "started")?.conversation}`);
        },
      },
    );
  }

  return (
    <div className="composer stack tight">
      <Problem error={sending.error} />
      <div className="row">
        <textarea
          className="grow"
          rows={1}
          autoFocus={keyboard}
          aria-label={t.message}
          placeholder={asked ? t.answerHint : active ? t.steerHint : t.write}
          value={text}
          readOnly={sending.isPending}
          onChange={({ target }) => write(target.value)}
          onKeyDown={(event) => {
            // An input method uses Enter to choose its text; Safari reports that only by the key code.
            if (
              event.key !== "Enter" ||
              event.shiftKey ||
              !keyboard ||
              event.nativeEvent.isComposing ||
              event.keyCode === 229
            )
              return;
            event.preventDefault();
            send();
          }}
        />
        {active && (
          <CommandButton
            className="danger"
            command={{ control: { target: { run: active.run }, action: "abort" } }}
          >
            <Square />
            {words.stop}
          </CommandButton>
        )}
        <button className="primary" disabled={!ready} onClick={send}>
          <ArrowUp />
          {asked ? t.answer : active ? t.steer : t.send}
        </button>
      </div>
    </div>
  );
}
