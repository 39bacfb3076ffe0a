import { Menu, X } from "lucide-react";
import { useState, type ReactNode } from "react";
import { Link, useLocation } from "wouter";
import { Badge } from "../design/feedback";
import { messages } from "../i18n/messages";
import { useReading } from "../wire/readings";
import { sections } from "./pages";
import { Preferences } from "./Preferences";

const t = messages({ menu: ["Menu", "菜单"], pages: ["Pages", "页面"] });

export function Navigation(): ReactNode {
  const [path] = useLocation();
  const [open, setOpen] = useState(false);
  const status = useReading("status").data;
  const counts: Record<string, number | undefined> = {
    "/approvals": status?.approvals.length,
    "/runs": status?.active.length,
    "/controls": status?.holds.length,
  };
  return (
    <div className="sidebar" data-open={open} onKeyDown={({ key }) => key === "Escape" && setOpen(false)}>
      <div className="row brand">
        <img src="/icon.svg" alt="" width={24} height={24} />
        <strong className="grow">Abide</strong>
        <button className="quiet" aria-label={t.menu} aria-expanded={open} onClick={() => setOpen(!open)}>
          {!!counts["/approvals"] && <Badge tone="warn">{counts["/approvals"]}</Badge>}
          {open ? <X /> : <Menu />}
        </button>
      </div>
      <nav aria-label={t.pages}>
        {sections.map(({ title, entries }) => (
          <div key={title ?? ""}>
            {title && <p>{title}</p>}
            {entries.map(({ href, title, icon: Icon }) => (
              <Link
                key={href}
                href={href}
                onClick={() => setOpen(false)}
                aria-current={`/${path.split("/")[1]}` === href ? "page" : undefined}
              >
                <Icon />
                <span className="grow">{title}</span>
                {!!counts[href] && <Badge tone={href === "/runs" ? "accent" : "warn"}>{counts[href]}</Badge>}
              </Link>
            ))}
          </div>
        ))}
        <footer className="row">
          <Preferences />
          <span className="muted small">{status?.version}</span>
        </footer>
      </nav>
    </div>
  );
}
