import { Check, Minus } from "lucide-react";
import type { ReactNode } from "react";
import { Badge, Callout, Loaded } from "../design/feedback";
import { Card, Page } from "../design/layout";
import { keysOf, messages } from "../i18n/messages";
import { titles } from "../i18n/titles";
import { environments as names } from "../i18n/vocabulary";
import { SettingRow } from "../setup/SettingRow";
import { useReading } from "../wire/readings";
import type { Guarantee } from "../wire/schema";

const t = messages({
  about: [
    "Where commands run, and what this machine was found to enforce. There is no fallback to a weaker one.",
    "命令在哪里运行，以及这台机器实际能强制哪些保证。不会退回到更弱的环境。",
  ],
  chosen: ["Commands run here", "命令在此运行"],
  available: ["Available", "可用"],
  tooWeak: ["Enforces too little", "保证不足"],
  unavailable: ["Not available", "不可用"],
  refused: ["Commands are refused.", "命令会被拒绝。"],
  required: ["required", "必需"],
  enforced: ["enforced", "已强制"],
  lacking: ["not enforced", "未强制"],
});

const guarantees: Record<Guarantee, string> = messages({
  files: ["Sees granted paths only", "只能看到已授权的路径"],
  network: ["No network without a grant", "未经授权不能联网"],
  processes: ["Its processes end with it", "子进程随命令一起结束"],
  resources: ["Bounded memory and processes", "内存和进程数受限"],
});

export function EnvironmentsPage(): ReactNode {
  const settings =
    useReading({ settings: { scope: "home" } }).data?.settings.filter(({ key }) =>
      key.startsWith("isolation."),
    ) ?? [];
  return (
    <Page title={titles.environments} about={t.about}>
      <Loaded reading={useReading("environments")}>
        {({ environments, required, chosen, refusal }) => (
          <>
            {refusal && (
              <Callout tone="bad">
                <strong>{t.refused}</strong> {refusal}
              </Callout>
            )}
            <div className="columns medium">
              {environments.map(({ kind, available, enforces, detail }) => (
                <section
                  key={kind}
                  className={`card padded stack ${kind === chosen ? "chosen" : ""}`}
                  aria-label={names[kind]}
                >
                  <div className="row">
                    <h2 className="grow">{names[kind]}</h2>
                    <Badge tone={kind === chosen ? "accent" : "plain"}>
                      {kind === chosen
                        ? t.chosen
                        : !available
                          ? t.unavailable
                          : required.every((one) => enforces.includes(one))
                            ? t.available
                            : t.tooWeak}
                    </Badge>
                  </div>
                  <div className="stack tight small">
                    {keysOf(guarantees).map((guarantee) => (
                      <p key={guarantee} className={enforces.includes(guarantee) ? "row" : "row muted"}>
                        {enforces.includes(guarantee) ? (
                          <Check color="var(--good)" role="img" aria-label={t.enforced} />
                        ) : (
                          <Minus role="img" aria-label={t.lacking} />
                        )}
                        <span className="grow">{guarantees[guarantee]}</span>
                        {required.includes(guarantee) && (
                          <Badge tone={enforces.includes(guarantee) ? "plain" : "warn"}>{t.required}</Badge>
                        )}
                      </p>
                    ))}
                  </div>
                  <p className="muted small">{detail}</p>
                </section>
              ))}
            </div>
          </>
        )}
      </Loaded>
      {settings.length > 0 && (
        <Card title={titles.settings}>
          <div className="items">
            {settings.map((setting) => (
              <SettingRow key={setting.key} setting={setting} scope="home" />
            ))}
          </div>
        </Card>
      )}
    </Page>
  );
}
