import { MessageCircleQuestion } from "lucide-react";
import type { ReactNode } from "react";
import { spelledOut } from "../content/inert";
import { When } from "../design/feedback";
import { CommandButton, CommandForm } from "../design/forms";
import { messages } from "../i18n/messages";
import { words } from "../i18n/vocabulary";
import { fieldsOf, valuesOf } from "../schema/fields";
import { SchemaFields } from "../schema/SchemaForm";
import { useReading } from "../wire/readings";
import type { ServerQuestion } from "../wire/schema";
import "./tools.css";

const t = messages({
  asks: (label: string) => [`The server ${label} asks`, `服务器 ${label} 提问`],
  private: [
    "Your answer goes to this server alone, and is not recorded.",
    "你的回答只发给此服务器，不会被记录。",
  ],
  decline: ["Decline", "拒绝回答"],
});

/** The open questions of all servers, or of those that these tools belong to. */
export function ServerQuestions({ tools }: { tools?: string[] }): ReactNode {
  return useReading({ mcp_health: {} })
    .data?.servers.filter(
      ({ label }) => tools?.some((tool) => tool.startsWith(`${label}_`) || tool === `mcp-${label}`) ?? true,
    )
    .flatMap(({ label, questions }) =>
      questions.map((question) => <Asked key={question.id} server={label} question={question} />),
    );
}

function Asked({
  server,
  question: { id, message, form, t: at },
}: {
  server: string;
  question: ServerQuestion;
}): ReactNode {
  const fields = fieldsOf(form);
  return (
    <section className="card padded stack approval server-question" aria-label={t.asks(server)}>
      <div className="row">
        <MessageCircleQuestion />
        <strong className="grow">{t.asks(server)}</strong>
        <span className="muted small">
          <When t={at} />
        </span>
      </div>
      <p className="prose">{spelledOut(message)}</p>
      <CommandForm
        submit={words.answer}
        command={(entries) => ({
          answer_server: { question: id, reply: { accept: valuesOf(fields, (name) => entries.all(name)) } },
        })}
        beside={
          <CommandButton command={{ answer_server: { question: id, reply: "decline" } }}>
            {t.decline}
          </CommandButton>
        }
      >
        <SchemaFields fields={fields} />
        <p className="muted small">{t.private}</p>
      </CommandForm>
    </section>
  );
}
