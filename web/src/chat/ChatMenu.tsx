import { Ellipsis } from "lucide-react";
import { useId, useRef, type ReactNode } from "react";
import { IconButton, LinkButton, saveAs } from "../design/buttons";
import { CommandButton } from "../design/commands";
import { Field, named } from "../design/fields";
import { FormButton } from "../design/forms";
import { folderHref } from "../files/place";
import { messages } from "../i18n/messages";
import { titles } from "../i18n/titles";
import { words } from "../i18n/vocabulary";
import { ForgetButton } from "../memory/Forget";
import { askAll } from "../wire/host";
import type { Deed } from "../wire/readings";
import type { Conversation } from "../wire/schema";

const t = messages({
  more: ["More for this chat", "此对话的更多操作"],
  rename: ["Rename", "重命名"],
  title: ["Title", "标题"],
  titleHint: ["Leave it empty to use the first message.", "留空则使用第一条消息。"],
  pin: ["Pin", "置顶"],
  unpin: ["Unpin", "取消置顶"],
  export: ["Export as Markdown", "导出为 Markdown"],
  compact: ["Summarise to save tokens", "压缩为摘要以节省 Token"],
  erasing: [
    "All that was said and done in this chat is erased. What was remembered from it is marked for review. Its costs stay.",
    "这个对话中的全部内容都会被清除。从中记下的记忆会被标为待复核，费用记录仍然保留。",
  ],
});

async function download({ id, title }: Conversation): Promise<void> {
  const pages = await askAll(
    (after) => ({ transcript: { conversation: id, after } }),
    (page) => page.after,
  );
  saveAs(
    `${[...title].slice(0, 60).join("")}.md`,
    pages.map((page) => page.markdown),
  );
}

export function ChatMenu({ chat }: { chat: Conversation }): ReactNode {
  const { id: conversation, title, pinned, latest } = chat;
  const id = useId();
  const menu = useRef<HTMLDivElement>(null);
  const close = (): void => menu.current?.hidePopover();
  const item = (label: string, command: Deed): ReactNode => (
    <CommandButton className="quiet" label={label} command={command} onDone={close} />
  );
  return (
    <>
      <IconButton icon={Ellipsis} label={t.more} popoverTarget={id} />
      <div id={id} ref={menu} popover="auto" className="card menu">
        <FormButton
          className="quiet"
          label={t.rename}
          onDone={close}
          command={(entries) => ({ label_conversation: { conversation, title: entries.text("title") } })}
        >
          <Field {...named(t, "title")}>
            <input
              name="title"
              maxLength={200}
              defaultValue={title}
              onFocus={({ target }) => target.select()}
            />
          </Field>
        </FormButton>
        {item(pinned ? t.unpin : t.pin, { label_conversation: { conversation, pinned: !pinned } })}
        {item(t.export, () => download(chat))}
        <LinkButton to={folderHref({ run: latest.run })} label={titles.files} look="quiet" />
        {latest.completion && item(t.compact, { compact: { conversation } })}
        <ForgetButton id={conversation} label={words.delete} consequence={t.erasing} after="/chat" />
      </div>
    </>
  );
}
