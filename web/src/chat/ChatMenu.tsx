import { useMutation } from "@tanstack/react-query";
import { Ellipsis } from "lucide-react";
import { useId, useRef, useState, type ReactNode } from "react";
import { Link } from "wouter";
import { Dialog } from "../design/Dialog";
import { Problem } from "../design/feedback";
import { CommandButton, CommandForm, Field } from "../design/forms";
import { folderHref } from "../files/place";
import { messages } from "../i18n/messages";
import { titles } from "../i18n/titles";
import { ForgetButton } from "../memory/Forget";
import { ask } from "../wire/host";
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
  erase: ["Delete", "删除"],
  erasing: [
    "All that was said and done in this chat is erased. What was remembered from it is marked for review. Its costs stay.",
    "这个对话中的全部内容都会被清除。从中记下的记忆会被标为待复核，费用记录仍然保留。",
  ],
});

async function download({ id, title }: Conversation): Promise<void> {
  const parts: string[] = [];
  let after: number | null | undefined;
  do {
    const page = await ask({ transcript: { conversation: id, after } });
    parts.push(page.markdown);
    after = page.after;
  } while (after != null);
  const href = URL.createObjectURL(new Blob(parts, { type: "text/markdown" }));
  Object.assign(document.createElement("a"), {
    href,
    download: `${[...title].slice(0, 60).join("")}.md`,
  }).click();
  URL.revokeObjectURL(href);
}

export function ChatMenu({ chat }: { chat: Conversation }): ReactNode {
  const { id: conversation, title, pinned, latest } = chat;
  const id = useId();
  const menu = useRef<HTMLDivElement>(null);
  const [renaming, setRenaming] = useState(false);
  const close = (): void => menu.current?.hidePopover();
  const exporting = useMutation({ mutationFn: download, onSuccess: close });
  return (
    <>
      <button className="quiet" aria-label={t.more} title={t.more} popoverTarget={id}>
        <Ellipsis />
      </button>
      <div id={id} ref={menu} popover="auto" className="card menu">
        <button
          className="quiet"
          onClick={() => {
            close();
            setRenaming(true);
          }}
        >
          {t.rename}
        </button>
        <CommandButton
          className="quiet"
          command={{ label_conversation: { conversation, pinned: !pinned } }}
          onDone={close}
        >
          {pinned ? t.unpin : t.pin}
        </CommandButton>
        <button className="quiet" onClick={() => exporting.mutate(chat)}>
          {t.export}
        </button>
        <Problem error={exporting.error} />
        <Link className="button quiet" href={folderHref({ run: latest.run })}>
          {titles.files}
        </Link>
        {latest.completion && (
          <CommandButton className="quiet" command={{ compact: { conversation } }} onDone={close}>
            {t.compact}
          </CommandButton>
        )}
        <ForgetButton id={conversation} label={t.erase} consequence={t.erasing} after="/chat" />
      </div>
      {renaming && (
        <Dialog title={t.rename} onClose={() => setRenaming(false)}>
          <CommandForm
            command={(entries) => ({ label_conversation: { conversation, title: entries.text("title") } })}
            onDone={() => setRenaming(false)}
          >
            <Field label={t.title} hint={t.titleHint}>
              <input
                name="title"
                maxLength={200}
                defaultValue={title}
                onFocus={({ target }) => target.select()}
              />
            </Field>
          </CommandForm>
        </Dialog>
      )}
    </>
  );
}
