import { Plus } from "lucide-react";
import { useState, type ReactNode } from "react";
import { Copyable } from "../design/buttons";
import { ConfirmButton } from "../design/commands";
import { When } from "../design/feedback";
import { Choice, named, TextField } from "../design/fields";
import { FormButton } from "../design/forms";
import { Facts, Item, List, smallPrint } from "../design/lists";
import { messages } from "../i18n/messages";
import { words } from "../i18n/vocabulary";
import { AudienceField } from "../team/minds";
import { variant } from "../wire/host";
import { useReading } from "../wire/readings";
import type { TokenScope } from "../wire/schema";

const t = messages({
  title: ["Access tokens", "访问令牌"],
  empty: [
    "A token lets one other program in, such as a chat app, and opens nothing else.",
    "令牌可让另一个程序（例如聊天应用）接入，且不开放其他任何权限。",
  ],
  add: ["New token", "新建令牌"],
  scope: ["It lets in", "允许接入"],
  person: ["The guest that it speaks as", "以哪位访客的身份说话"],
  personHint: [
    "With none, a chat app speaks as you, and another agent as a guest of its own.",
    "留空时，聊天应用以你的身份说话，其他智能体则作为独立的访客。",
  ],
  once: [
    "Give the program these. The token is shown only this once.",
    "请把以下内容填入该程序。令牌只显示这一次。",
  ],
  token: ["Token, or API key", "令牌（API 密钥）"],
  revoking: ["The program that has it is shut out at once.", "持有它的程序会立即失去访问权限。"],
});

const scopes: Record<TokenScope, string> = messages({
  chat: ["A chat app that speaks OpenAI's API", "支持 OpenAI API 的聊天应用"],
  a2a: ["Another agent, over A2A", "其他智能体（A2A）"],
  metrics: ["A monitor, such as Prometheus", "监控程序，例如 Prometheus"],
});

const PATHS: Record<TokenScope, string> = {
  chat: "/v1",
  a2a: "/.well-known/agent-card.json",
  metrics: "/metrics",
};

export function Tokens(): ReactNode {
  return (
    <List title={t.title} empty={t.empty} actions={<NewToken />} reading={useReading("tokens")}>
      {({ tokens }) =>
        tokens.map(({ name, scope, person, agent, created }) => (
          <Item
            key={name}
            title={name}
            notes={smallPrint(scopes[scope], person, agent, <When t={created} />)}
            actions={
              <ConfirmButton
                command={{ revoke_token: { name } }}
                label={words.revoke}
                consequence={t.revoking}
              />
            }
          />
        ))
      }
    </List>
  );
}

function NewToken(): ReactNode {
  const [scope, setScope] = useState<TokenScope>("chat");
  return (
    <FormButton
      icon={Plus}
      label={t.add}
      command={(entries) => ({
        create_token: { name: entries.text("name"), scope, ...entries.some("person", "agent") },
      })}
      result={(answer) => (
        <>
          <p>{t.once}</p>
          <Facts
            rows={{
              [words.address]: <Copyable text={location.origin + PATHS[scope]} />,
              [t.token]: <Copyable text={variant(answer, "token")!.token} />,
            }}
          />
        </>
      )}
    >
      <TextField label={words.name} name="name" placeholder="open-webui" />
      <Choice label={t.scope} choices={scopes} value={scope} onChange={setScope} />
      {scope !== "metrics" && <TextField {...named(t, "person")} optional />}
      {scope !== "metrics" && <AudienceField />}
    </FormButton>
  );
}
