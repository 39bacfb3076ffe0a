import { Hammer } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { Badge, Empty, When } from "../design/feedback";
import { Card } from "../design/layout";
import { messages } from "../i18n/messages";
import { who, words } from "../i18n/vocabulary";
import type { Agent, ProgramsAnswer } from "../wire/schema";
import { ArtifactLink, programsAt, verbs } from "./names";
import { Report } from "./Report";
import { formerOf } from "./Revisions";

const t = messages({
  empty: ["Nothing has been built yet", "还没有任何构建"],
  adoptions: ["Adoptions", "采用记录"],
  builds: ["Builds", "构建记录"],
  removed: ["Removed", "已移除"],
  rolledBack: ["Rolled back", "已回滚"],
  inUse: ["In use", "使用中"],
  failed: ["Failed", "失败"],
});

export function History({
  agent,
  programs,
  builds,
  adoptions,
}: { agent: Agent } & ProgramsAnswer): ReactNode {
  const compare = (from: string, to: string): ReactNode => (
    <Link className="button" href={programsAt(agent.id, "compare", { from, to })}>
      {verbs.compare}
    </Link>
  );
  const origin = (author: string, at: number, run?: string | null): ReactNode => (
    <p className="muted small">
      {who(author)} · <When t={at} /> {run && <Link href={`/runs/${run}`}>{words.openRun}</Link>}
    </p>
  );
  if (builds.length + adoptions.length === 0)
    return (
      <Card>
        <Empty icon={Hammer} title={t.empty} />
      </Card>
    );
  return (
    <>
      {adoptions.length > 0 && (
        <Card title={t.adoptions}>
          <div className="items">
            {adoptions.map(({ seq, t: at, run, author, name, mind, artifact, replaced, rolled_back }) => (
              <div key={seq} className="row">
                <div className="grow">
                  <div className="row wrap">
                    <strong>{mind ? `${name} · ${mind}` : name}</strong>
                    {artifact ? (
                      <ArtifactLink agent={agent.id} artifact={artifact} />
                    ) : (
                      <Badge>{t.removed}</Badge>
                    )}
                    {rolled_back && <Badge tone="warn">{t.rolledBack}</Badge>}
                  </div>
                  {origin(author, at, run)}
                </div>
                {artifact && compare(replaced ?? formerOf([], name), artifact)}
              </div>
            ))}
          </div>
        </Card>
      )}
      <Card title={t.builds}>
        <div className="items">
          {builds.map(({ seq, t: at, run, author, name, artifact, report }) => {
            const inUse = programs.some((program) => program.artifact === artifact);
            return (
              <div key={seq} className="stack tight">
                <div className="row">
                  <div className="grow">
                    <div className="row wrap">
                      <strong>{name}</strong>
                      {artifact ? (
                        <ArtifactLink agent={agent.id} artifact={artifact} />
                      ) : (
                        <Badge tone="bad">{t.failed}</Badge>
                      )}
                      {inUse && <Badge tone="good">{t.inUse}</Badge>}
                    </div>
                    {origin(author, at, run)}
                  </div>
                  {artifact && !inUse && compare(formerOf(programs, name), artifact)}
                </div>
                <Report report={report} />
              </div>
            );
          })}
        </div>
      </Card>
    </>
  );
}
