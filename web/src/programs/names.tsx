import type { ReactNode } from "react";
import { Link } from "wouter";
import { shortId } from "../i18n/format";
import { messages } from "../i18n/messages";
import type { Agent, ProgramsAnswer } from "../wire/schema";

export type Programs = { agent: Agent } & ProgramsAnswer;

export const verbs = messages({
  adopt: ["Adopt", "采用"],
  build: ["Build", "构建"],
  call: ["Call", "调用"],
  compare: ["Compare", "比较"],
});

/** The address of one view of an agent's programs. */
export function programsAt(agent: string, view = "", parameters: Record<string, string> = {}): string {
  return `/programs${view && `/${view}`}?${new URLSearchParams({ agent, ...parameters })}`;
}

/** Opens the artifact's source in the editor. */
export function ArtifactLink({ agent, artifact }: { agent: string; artifact: string }): ReactNode {
  return (
    <Link className="mono" title={artifact} href={programsAt(agent, "edit", { from: artifact })}>
      {shortId(artifact)}
    </Link>
  );
}
