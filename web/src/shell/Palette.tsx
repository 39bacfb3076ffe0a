import { MessagesSquare, OctagonX, SlidersHorizontal, type LucideIcon } from "lucide-react";
import { useId, useState, type ReactNode } from "react";
import { useLocation } from "wouter";
import { Dialog } from "../design/Dialog";
import { titled } from "../i18n/format";
import { messages } from "../i18n/messages";
import { titles } from "../i18n/titles";
import { words } from "../i18n/vocabulary";
import { settingTitle } from "../setup/titles";
import { useSettings } from "../setup/useSettings";
import { cursorOf } from "../wire/host";
import { usePages } from "../wire/readings";
import { areas, hrefOf } from "./pages";
import { ALSO } from "./synonyms";

const t = messages({
  title: ["Find", "查找"],
  label: ["A page, a chat or a setting", "页面、对话或设置"],
  none: ["Nothing has those words.", "没有找到包含这些词的内容。"],
  setting: ["Setting", "设置项"],
});

const OF_A_KIND = 8;

interface Choice {
  href: string;
  icon: LucideIcon;
  title: string;
  note?: string | null;
}

function useChoices(typed: string): Choice[] {
  const wanted = typed.toLowerCase().split(/\s+/).filter(Boolean);
  const has = (...texts: (string | undefined)[]): boolean =>
    wanted.every((word) => texts.join(" ").toLowerCase().includes(word));
  const byTitle = (a: Choice, b: Choice): number => +has(b.title) - +has(a.title);
  const settings = useSettings();
  const search = typed.trim();
  const chats = usePages((before) => ({ conversations: { before, search } }), cursorOf, "searched");
  const pages = areas.flatMap(({ title: area, icon, entries }): Choice[] =>
    entries.flatMap((entry, index) => {
      const [href, title] = [hrefOf(entry), entry.title];
      if (!typed) return index === 0 ? { href, icon, title: area } : [];
      return title && has(title, ALSO[href], area, href)
        ? { href, icon, title, note: area === title ? null : area }
        : [];
    }),
  );
  return [
    ...(typed && has(words.stopAll)
      ? [{ href: "/approvals", icon: OctagonX, title: words.stopAll, note: titles.needs }]
      : []),
    ...pages.sort(byTitle),
    ...settings
      .filter((setting) => typed && has(settingTitle(setting), setting.key, setting.description))
      .map((setting) => ({
        href: `/settings?search=${setting.key}`,
        icon: SlidersHorizontal,
        title: settingTitle(setting),
        note: t.setting,
      }))
      .sort(byTitle)
      .slice(0, OF_A_KIND),
    ...((!chats.isPlaceholderData && chats.data?.[0]?.conversations) || [])
      .slice(0, OF_A_KIND)
      .map(({ id, title, excerpt }) => ({
        href: `/chat/${id}`,
        icon: MessagesSquare,
        title: titled(title),
        note: excerpt && excerpt !== title ? excerpt : titles.chat,
      })),
  ];
}

export function Palette({ onClose }: { onClose(): void }): ReactNode {
  const [, navigate] = useLocation();
  const [typed, setTyped] = useState("");
  const [at, setAt] = useState(0);
  const id = useId();
  const choices = useChoices(typed);
  const go = ({ href }: Choice): void => {
    onClose();
    navigate(href);
  };
  return (
    <Dialog title={t.title} onClose={onClose}>
      <input
        type="search"
        role="combobox"
        aria-label={t.label}
        aria-expanded={choices.length > 0}
        aria-controls={id}
        aria-activedescendant={choices[at] && id + at}
        placeholder={t.label}
        value={typed}
        onChange={({ target }) => {
          setTyped(target.value);
          setAt(0);
        }}
        onKeyDown={(event) => {
          const step = { ArrowDown: 1, ArrowUp: choices.length - 1 }[event.key];
          if (event.nativeEvent.isComposing) return;
          if (step) setAt((at + step) % (choices.length || 1));
          else if (event.key === "Enter" && choices[at]) go(choices[at]);
          else if (event.key === "Escape") onClose();
          else return;
          event.preventDefault();
        }}
      />
      <div id={id} className="palette" role={choices.length ? "listbox" : "status"} aria-label={t.title}>
        {choices.length === 0 && <p className="muted">{t.none}</p>}
        {choices.map((choice, index) => (
          <div
            key={choice.href + choice.title}
            id={id + index}
            className="row"
            role="option"
            aria-selected={index === at}
            ref={index === at ? (row) => void row?.scrollIntoView({ block: "nearest" }) : undefined}
            onClick={() => go(choice)}
          >
            <choice.icon className="muted" />
            <span className="clip">{choice.title}</span>
            <span className="muted small clip grow">{choice.note}</span>
          </div>
        ))}
      </div>
    </Dialog>
  );
}
