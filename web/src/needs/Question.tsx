import { MessageCircleQuestion } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { Markdown } from "../content/Markdown";
import { Callout } from "../design/feedback";
import { CommandForm } from "../design/forms";
import { moment } from "../i18n/format";
import { messages } from "../i18n/messages";
import { words } from "../i18n/vocabulary";
import { useReading } from "../wire/readings";
import type { OpenQuestion, RunId } from "../wire/schema";

const t = messages({
  asks: ["The agent asks", "智能体提问"],
  yours: ["Your answer", "你的回答"],
  until: (at: string) => [`It waits until ${at}.`, `等待至 ${at}`],
});

export function Question({ question, inChat }: { question: OpenQuestion; inChat?: boolean }): ReactNode {
  return (
    <Callout tone="warn" icon={MessageCircleQuestion}>
      <section className="stack tight" aria-label={t.asks}>
        <strong>{t.asks}</strong>
        <Markdown text={question.text} />
        {!inChat && (
          <CommandForm
            submit={words.answer}
            command={(entries) => ({
              say: { text: entries.exact("answer"), conversation: question.conversation },
            })}
          >
            <textarea name="answer" required rows={2} aria-label={t.yours} placeholder={t.yours} />
          </CommandForm>
        )}
        <p className="muted small">
          {t.until(moment(question.until))}{" "}
          {!inChat && <Link href={`/chat/${question.conversation}`}>{words.openChat}</Link>}
        </p>
      </section>
    </Callout>
  );
}

/** A program may also wait for a message without having asked anything. */
export function QuestionOf({ run }: { run: RunId }): ReactNode {
  const question = useReading("status").data?.questions?.find((open) => open.run === run);
  return question && <Question question={question} inChat />;
}
