import { useState, type ReactNode } from "react";
import { Dialog } from "../design/Dialog";
import { Loaded, When } from "../design/feedback";
import { Choice, FormButton, TextField } from "../design/fields";
import { ConfirmButton, CopyButton } from "../design/forms";
import { Item, List, smallPrint } from "../design/lists";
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
  const [scope, setScope] = useState<TokenScope>("chat");
  const [made, setMade] = useState<string>();
  const add = (
    <FormButton
      adds
      label={t.add}
      onDone={(answer) => setMade(variant(answer, "token")?.token)}
      command={(entries) => {
        const [person, agent] = [entries.optional("person"), entries.optional("agent")];
        return { create_token: { name: entries.text("name"), scope, person, agent } };
      }}
    >
      <TextField label={words.name} name="name" placeholder="open-webui" />
      <Choice label={t.scope} choices={scopes} value={scope} onChange={setScope} />
      {scope !== "metrics" && <TextField label={t.person} hint={t.personHint} optional name="person" />}
      {scope !== "metrics" && <AudienceField />}
    </FormButton>
  );
  const copyable = (title: string, text: string): ReactNode => (
    <Item title={title} notes={smallPrint(<code>{text}</code>)} actions={<CopyButton text={text} />} />
  );
  return (
    <>
      <Loaded reading={useReading("tokens")}>
        {({ tokens }) => (
          <List title={t.title} empty={t.empty} actions={add}>
            {tokens.map(({ name, scope: opens, person, agent, created }) => (
              <Item
                key={name}
                title={name}
                notes={smallPrint(scopes[opens], person, agent, <When t={created} />)}
                actions={
                  <ConfirmButton
                    command={{ revoke_token: { name } }}
                    label={words.revoke}
                    consequence={t.revoking}
                  />
                }
              />
            ))}
          </List>
        )}
      </Loaded>
      {made && (
        <Dialog title={t.add} onClose={() => setMade(undefined)}>
          <p>{t.once}</p>
          {copyable(words.address, location.origin + PATHS[scope])}
          {copyable(t.token, made)}
        </Dialog>
      )}
    </>
  );
}
