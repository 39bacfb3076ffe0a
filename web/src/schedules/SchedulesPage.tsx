import { CalendarClock } from "lucide-react";
import type { ReactNode } from "react";
import { AddButton } from "../design/Dialog";
import { Empty } from "../design/feedback";
import { Page } from "../design/layout";
import { Fold, Item, List } from "../design/lists";
import { messages } from "../i18n/messages";
import { titles } from "../i18n/titles";
import { NotificationsOffer } from "../push/Notifications";
import { useReading } from "../wire/readings";
import { Events } from "./Events";
import { FollowUps } from "./FollowUps";
import { Result, SourceCard } from "./SourceCard";
import { SourceForm } from "./SourceForm";
import { ownZone } from "./triggers";

const t = messages({
  about: (zone: string) => [
    `Reminders, and what the agent does by itself. Times are in your zone, ${zone}.`,
    `提醒，以及智能体自动去做的事。时间按你的时区（${zone}）显示。`,
  ],
  add: ["Add", "添加"],
  adding: ["Add a reminder or a schedule", "添加提醒或日程"],
  empty: ["Nothing is scheduled", "还没有任何日程"],
  hint: [
    "Add one here, or ask in the chat: “every weekday at eight, sum up my notes”.",
    "可以在这里添加，也可以在对话里说：“每个工作日八点，总结我的笔记”。",
  ],
  fired: ["Past reminders", "过去的提醒"],
  events: [
    "All that has come from schedules, files, webhooks and chat services",
    "来自日程、文件、Webhook 和聊天服务的全部事件",
  ],
});

export default function SchedulesPage(): ReactNode {
  const fired = useReading("fired_alarms").data?.alarms ?? [];
  const reading = useReading("sources");
  const sources = reading.data?.sources ?? [];
  return (
    <Page
      title={titles.schedules}
      about={t.about(ownZone())}
      actions={
        <AddButton label={t.add} title={t.adding}>
          <SourceForm />
        </AddButton>
      }
      reading={reading}
    >
      <NotificationsOffer />
      {sources.length === 0 && <Empty icon={CalendarClock} title={t.empty} hint={t.hint} />}
      {/* The newest first. An order by time would move a card from under the pointer. */}
      {sources.toReversed().map((source) => (
        <SourceCard key={source.id} source={source} />
      ))}
      <List title={t.fired}>
        {fired.map(({ id, task, firings: [latest] }) => (
          <Item key={id} title={task}>
            {latest && <Result {...latest} />}
          </Item>
        ))}
      </List>
      <FollowUps sources={sources} />
      <Fold title={t.events}>
        <Events />
      </Fold>
    </Page>
  );
}
