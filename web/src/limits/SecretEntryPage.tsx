import { Check } from "lucide-react";
import type { ReactNode } from "react";
import { Callout } from "../design/feedback";
import { TextField, VERBATIM } from "../design/fields";
import { CommandForm } from "../design/forms";
import { messages } from "../i18n/messages";
import { Gate } from "../shell/Gate";
import { fetched } from "../setup/fetched";
import "./limits.css";

const t = messages({
  title: ["Enter a secret", "输入密钥"],
  about: [
    "The value goes straight to the host and is stored encrypted. No model sees it. This link works once.",
    "该值会直接发送给宿主并加密存储，模型不会看到。此链接只能使用一次。",
  ],
  done: ["The secret is stored. You can close this page.", "密钥已保存，可以关闭此页面。"],
  noCode: [
    "This link is incomplete: the part after # is missing. Copy all of it, or ask for a new one.",
    "链接不完整：缺少 # 之后的部分。请完整复制，或重新获取链接。",
  ],
});

/** A password field would drop the line breaks of a pasted private key. */
export const SECRET_INPUT = { ...VERBATIM, name: "value", className: "masked", rows: 2 };

export default function SecretEntryPage({ params: { name } }: { params: { name: string } }): ReactNode {
  const code = location.hash.slice(1);
  return (
    <Gate title={t.title}>
      {code ? (
        <CommandForm
          command={(entries) => () =>
            fetched("/api/secret-entry", { name, code, value: entries.text("value") })
          }
          result={() => <Callout tone="good" icon={Check} role="status" text={t.done} />}
        >
          <p className="muted">{t.about}</p>
          <TextField label={name} {...SECRET_INPUT} />
        </CommandForm>
      ) : (
        <Callout tone="bad" text={t.noCode} />
      )}
    </Gate>
  );
}
