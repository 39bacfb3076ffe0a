import { MessageCircleQuestion } from "lucide-react";
import type { ReactNode } from "react";
import { spelledOut } from "../content/inert";
import { CommandButton } from "../design/commands";
import { When } from "../design/feedback";
import { CommandForm } from "../design/forms";
import { smallPrint } from "../design/lists";
import { messages } from "../i18n/messages";
import { words } from "../i18n/vocabulary";
import { Asking } from "../needs/Asking";
import { fieldsOf, valuesOf } from "../schema/fields";
import { SchemaFields } from "../schema/SchemaForm";
import { useReading } from "../wire/readings";
import type { ServerQuestion } from "../wire/schema";

const t = messages({
  asks: (label: string) => [`The server ${label} asks`, `服务器 ${label} 提问`],
  private: [
    "Your answer goes to this server alone, and is not recorded.",
    "你的回答只发给此服务器，不会被记录。",
  ],
  decline: ["Decline", "拒绝回答"],
});

/** The open questions of all servers, or of those that these tools belong to. */
export default function ServerQuestions({ tools }: { tools?: string[] }): ReactNode {
  return useReading({ mcp_health: {} })
    .data?.servers.filter(
      ({ label }) => tools?.some((tool) => tool.startsWith(`${label}_`) || tool === `mcp-${label}`) ?? true,
    )
    .flatMap(({ label, questions }) =>
      questions.map((question) => <Asked key={question.id} server={label} {...question} />),
    );
}

function Asked({ server, id, message, form, t: at }: ServerQuestion & { server: string }): ReactNode {
  const fields = fieldsOf(form);
  return (
    <Asking icon={MessageCircleQuestion} title={t.asks(server)} notes={smallPrint(<When t={at} />)}>
      <p className="prose">{spelledOut(message)}</p>
      <CommandForm
        submit={words.answer}
        command={(entries) => ({
          answer_server: { question: id, reply: { accept: valuesOf(fields, (name) => entries.all(name)) } },
        })}
        beside={
          <CommandButton label={t.decline} command={{ answer_server: { question: id, reply: "decline" } }} />
        }
      >
        <SchemaFields fields={fields} />
        <p className="muted small">{t.private}</p>
      </CommandForm>
    </Asking>
  );
}
