import type { ReactNode } from "react";
import { Badge } from "../design/feedback";
import { messages } from "../i18n/messages";
import { ScopeName } from "../limits/scopes";
import type { AuditFinding, SkillAudit, SkillShelf } from "../wire/schema";

const t = messages({
  unaudited: ["Not audited", "未审查"],
  stale: ["Changed since its audit", "审查之后已更改"],
  clean: ["Clean", "未见问题"],
  caution: ["Caution", "需要注意"],
  dangerous: ["Dangerous", "危险"],
  danger: ["Danger", "危险"],
  warning: ["Warning", "警告"],
  note: ["Note", "提示"],
});

const tones = {
  clean: "good",
  caution: "warn",
  dangerous: "bad",
  danger: "bad",
  warning: "warn",
  note: "plain",
} as const;

export function AuditBadge({ audit }: { audit: SkillAudit }): ReactNode {
  if (audit.state === "audited") return <Badge tone={tones[audit.verdict]}>{t[audit.verdict]}</Badge>;
  return <Badge tone="warn">{t[audit.state]}</Badge>;
}

export function SeverityBadge({ finding: { severity } }: { finding: AuditFinding }): ReactNode {
  return <Badge tone={tones[severity]}>{t[severity]}</Badge>;
}

export function ShelfName({ shelf }: { shelf: SkillShelf }): ReactNode {
  return shelf !== "home" && "outside" in shelf ? <code>{shelf.outside}</code> : <ScopeName scope={shelf} />;
}
