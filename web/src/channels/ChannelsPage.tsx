import type { ReactNode } from "react";
import { LinkButton } from "../design/buttons";
import { AddButton } from "../design/Dialog";
import { Page } from "../design/layout";
import { Item, List, smallPrint } from "../design/lists";
import { messages } from "../i18n/messages";
import { titles } from "../i18n/titles";
import { useReading } from "../wire/readings";
import { ChannelCards } from "./ChannelCard";
import { ChannelForm } from "./ChannelForm";
import { People } from "./People";

const t = messages({
  about: [
    "Talk to the agent from an app that you use already, and get its reminders and notices there.",
    "在你常用的应用中与智能体对话，并在那里接收提醒和通知。",
  ],
  add: ["Add a chat service", "添加聊天服务"],
  empty: ["No chat service yet.", "还没有聊天服务。"],
  apps: ["Chat apps, such as Open WebUI", "聊天应用，例如 Open WebUI"],
  appsAbout: [
    "An app that speaks OpenAI's chat API needs only a token. It lists each agent as a model.",
    "支持 OpenAI 聊天 API 的应用只需要一个令牌。每个智能体都会列为一个模型。",
  ],
  token: ["Make a token", "创建令牌"],
});

export default function ChannelsPage(): ReactNode {
  const reading = useReading("channels");
  const add = reading.data && (
    <AddButton label={t.add}>
      <ChannelForm {...reading.data} />
    </AddButton>
  );
  return (
    <Page title={titles.channels} about={t.about} actions={add} reading={reading}>
      {(all) => (
        <>
          {all.channels.length === 0 && <List empty={t.empty} />}
          <ChannelCards {...all} />
          <People all={all} />
          <List>
            <Item
              title={t.apps}
              notes={smallPrint(t.appsAbout)}
              actions={<LinkButton to="/secrets" label={t.token} />}
            />
          </List>
        </>
      )}
    </Page>
  );
}
