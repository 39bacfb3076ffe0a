import { ChevronRight, Menu, X } from "lucide-react";
import { useState, type ReactNode } from "react";
import { Link, useLocation } from "wouter";
import { Badge } from "../design/feedback";
import { messages } from "../i18n/messages";
import { useReading } from "../wire/readings";
import { sections, type Section } from "./pages";
import { Preferences } from "./Preferences";

const t = messages({ menu: ["Menu", "菜单"], pages: ["Pages", "页面"] });

/** By address. */
type Counts = Record<string, number | undefined>;

export function Navigation(): ReactNode {
  const [open, setOpen] = useState(false);
  const status = useReading("status").data;
  const counts: Counts = {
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
        {sections.map((section) => (
          <Group
            key={section.title ?? ""}
            section={section}
            counts={counts}
            onFollow={() => setOpen(false)}
          />
        ))}
        <footer className="row">
          <Preferences />
          <span className="muted small">{status?.version}</span>
        </footer>
      </nav>
    </div>
  );
}

function Group({
  section: { title, folded, entries },
  counts,
  onFollow,
}: {
  section: Section;
  counts: Counts;
  onFollow(): void;
}): ReactNode {
  const here = `/${useLocation()[0].split("/")[1]}`;
  const count = (href: string): ReactNode =>
    !!counts[href] && (
      <Badge key={href} tone={href === "/runs" ? "accent" : "warn"}>
        {counts[href]}
      </Badge>
    );
  const links = entries.map(({ href, title, icon: Icon }) => (
    <Link key={href} href={href} onClick={onFollow} aria-current={here === href ? "page" : undefined}>
      <Icon />
      <span className="grow">{title}</span>
      {count(href)}
    </Link>
  ));
  return title ? (
    <details open={!folded || entries.some(({ href }) => href === here)}>
      <summary>
        <span className="grow">{title}</span>
        {entries.map(({ href }) => count(href))}
        <ChevronRight />
      </summary>
      {links}
    </details>
  ) : (
    <div>{links}</div>
  );
}
