import { Menu, Search, X } from "lucide-react";
import { useEffect, useState, type ReactNode } from "react";
import { Link, useLocation } from "wouter";
import { ChatList } from "../chat/ChatList";
import { IconButton } from "../design/buttons";
import { Badge } from "../design/feedback";
import { Tabs } from "../design/layout";
import { messages } from "../i18n/messages";
import { titles } from "../i18n/titles";
import { useWaiting } from "../needs/waiting";
import { useReading } from "../wire/readings";
import { areaAt, areas, hrefOf } from "./pages";
import { Palette } from "./Palette";
import { Preferences } from "./Preferences";

const t = messages({
  menu: ["Menu", "菜单"],
  pages: ["Pages", "页面"],
  find: ["Find a page, chat or setting (Ctrl+K)", "查找页面、对话或设置（Ctrl+K）"],
});

export function Navigation(): ReactNode {
  const [open, setOpen] = useState(false);
  const [finding, setFinding] = useState(false);
  const here = areaAt(useLocation()[0]);
  const [waiting, running] = [useWaiting(), useReading("status").data?.active.length];
  useEffect(() => {
    const find = (event: KeyboardEvent): void => {
      const plain = (event.ctrlKey || event.metaKey) && !event.shiftKey && !event.altKey;
      if (!plain || event.key?.toLowerCase() !== "k") return;
      event.preventDefault();
      setFinding(true);
    };
    addEventListener("keydown", find);
    return () => removeEventListener("keydown", find);
  }, []);
  const count = waiting > 0 && <Badge tone="warn">{waiting}</Badge>;
  return (
    <aside
      className="sidebar"
      data-open={open}
      onKeyDown={({ key }) => key === "Escape" && setOpen(false)}
      onClick={({ target }) => (target as Element).closest("a") && setOpen(false)}
    >
      <div className="row brand">
        <img src="/icon.svg" alt="" width={24} height={24} />
        <strong className="grow">Abide</strong>
        <IconButton icon={Search} label={t.find} onClick={() => setFinding(true)} />
        <button
          className="quiet opener"
          aria-label={t.menu}
          aria-expanded={open}
          onClick={() => setOpen(!open)}
        >
          {count}
          {open ? <X /> : <Menu />}
        </button>
      </div>
      <div className="drawer">
        <nav aria-label={t.pages}>
          {areas.map((area) => (
            <Link
              key={area.title}
              href={hrefOf(area.entries[0])}
              aria-current={area === here ? "page" : undefined}
            >
              <area.icon />
              <span className="grow">{area.title}</span>
              {area.title === titles.needs && count}
              {area.title === titles.activity && !!running && <Badge tone="accent">{running}</Badge>}
            </Link>
          ))}
        </nav>
        <ChatList />
        <Preferences />
      </div>
      {finding && (
        <Palette
          onClose={() => {
            setFinding(false);
            setOpen(false);
          }}
        />
      )}
    </aside>
  );
}

/** The pages of the area that the reader is in. */
export function AreaTabs(): ReactNode {
  const [path] = useLocation();
  const area = areaAt(path);
  const entries = area?.entries ?? [];
  // A page with no tab of its own is under the tab before it.
  const at = entries.findLastIndex((entry) => `${path}/`.startsWith(`${hrefOf(entry)}/`));
  const here = entries.slice(0, at + 1).findLast(({ title }) => title);
  const tabs = entries.flatMap((it) =>
    it.title ? { label: it.title, href: hrefOf(it), current: it === here } : [],
  );
  const reveal = (nav: HTMLElement | null): void =>
    void nav?.querySelector("[aria-current]")?.scrollIntoView({ inline: "center", block: "nearest" });
  return tabs.length > 1 && <Tabs className="tabs area" aria-label={area?.title} tabs={tabs} ref={reveal} />;
}
