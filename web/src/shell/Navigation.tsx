import { Menu, X } from "lucide-react";
import { useState, type ReactNode } from "react";
import { Link, useLocation } from "wouter";
import { Badge } from "../design/feedback";
import { messages } from "../i18n/messages";
import { useReading } from "../wire/readings";
import { areaAt, areas, hrefOf } from "./pages";
import { Preferences } from "./Preferences";

const t = messages({ menu: ["Menu", "菜单"], pages: ["Pages", "页面"] });

export function Navigation(): ReactNode {
  const [open, setOpen] = useState(false);
  const here = areaAt(useLocation()[0]);
  const waiting = useReading("status").data?.approvals.length;
  return (
    <div className="sidebar" data-open={open} onKeyDown={({ key }) => key === "Escape" && setOpen(false)}>
      <div className="row brand">
        <img src="/icon.svg" alt="" width={24} height={24} />
        <strong className="grow">Abide</strong>
        <button className="quiet" aria-label={t.menu} aria-expanded={open} onClick={() => setOpen(!open)}>
          {!!waiting && <Badge tone="warn">{waiting}</Badge>}
          {open ? <X /> : <Menu />}
        </button>
      </div>
      <nav aria-label={t.pages}>
        {areas.map((area) => (
          <Link
            key={area.title}
            href={hrefOf(area.entries[0])}
            onClick={() => setOpen(false)}
            aria-current={area === here ? "page" : undefined}
          >
            <area.icon />
            <span className="grow">{area.title}</span>
          </Link>
        ))}
        <footer className="row">
          <Preferences />
        </footer>
      </nav>
    </div>
  );
}

/** The pages of the area that the reader is in. */
export function AreaTabs(): ReactNode {
  const [path] = useLocation();
  const area = areaAt(path);
  const tabs = area?.entries.filter(({ title }) => title) ?? [];
  return (
    tabs.length > 1 && (
      <nav className="tabs area" aria-label={area?.title}>
        {tabs.map((entry) => (
          <Link
            key={entry.route}
            href={hrefOf(entry)}
            aria-current={`${path}/`.startsWith(`${hrefOf(entry)}/`) ? "page" : undefined}
          >
            {entry.title}
          </Link>
        ))}
      </nav>
    )
  );
}
