import { useState, type ReactNode } from "react";
import { Badge } from "../design/feedback";
import { CommandButton } from "../design/forms";
import { messages } from "../i18n/messages";
import { useErrand } from "../setup/Errand";
import type { Agent, BoundProgram } from "../wire/schema";
import { verbs } from "./names";
import { MAIN } from "./sources";

const t = messages({
  for: ["Who thinks with it", "由谁使用"],
  only: [(mind: string) => `Only ${mind}`, (mind: string) => `仅 ${mind}`],
  inUse: ["In use", "使用中"],
});

/** `children` are other actions, beside its button. */
export function Adopt({
  agent,
  programs,
  artifact,
  name,
  children,
}: {
  agent: Agent;
  programs: BoundProgram[];
  artifact: string;
  name?: string;
  children?: ReactNode;
}): ReactNode {
  const [errand, follow] = useErrand();
  const [mind, setMind] = useState("");
  const others = name === MAIN ? agent.minds.filter(({ lead }) => !lead) : [];
  return (
    <>
      <div className="row wrap">
        {others.length > 0 && (
          <select aria-label={t.for} value={mind} onChange={({ target }) => setMind(target.value)}>
            <option value="">{agent.name}</option>
            {others.map(({ address }) => (
              <option key={address} value={address}>
                {t.only(address)}
              </option>
            ))}
          </select>
        )}
        {programs.some((it) => it.artifact === artifact && (it.mind ?? "") === mind) ? (
          <Badge tone="good">{t.inUse}</Badge>
        ) : (
          <CommandButton
            className="primary"
            command={{ adopt_program: { agent: mind || agent.id, artifact } }}
            onDone={follow}
          >
            {verbs.adopt}
          </CommandButton>
        )}
        {children}
      </div>
      {errand}
    </>
  );
}
