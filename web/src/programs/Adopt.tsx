import { useState, type ReactNode } from "react";
import { CommandButton } from "../design/commands";
import { Badge } from "../design/feedback";
import { Picker } from "../design/fields";
import { messages } from "../i18n/messages";
import { words } from "../i18n/vocabulary";
import { useErrand } from "../setup/Errand";
import { useAsShown } from "../wire/revisions";
import type { Agent, BoundProgram } from "../wire/schema";
import { verbs } from "./names";
import { MAIN } from "./sources";

const t = messages({
  for: ["Who thinks with it", "由谁使用"],
  only: (mind: string) => [`Only ${mind}`, `仅 ${mind}`],
});

/** With no `programs`, none is in use. `children` are other actions, beside its button. */
type Adopting = {
  agent: Agent;
  programs?: BoundProgram[];
  artifact: string;
  name?: string;
  children?: ReactNode;
};

export function Adopt({ agent, programs = [], artifact, name, children }: Adopting): ReactNode {
  const [errand, follow] = useErrand();
  const [mind, setMind] = useState("");
  const asShown = useAsShown({ programs: agent.id });
  const others = agent.minds
    .filter((it) => !it.lead)
    .map(({ address }) => [address, t.only(address)] as const);
  const choices = [["", agent.name] as const, ...others];
  const inUse = programs.some((it) => it.artifact === artifact && (it.mind ?? "") === mind);
  return (
    <>
      <div className="row wrap">
        {name === MAIN && others.length > 0 && (
          <Picker aria-label={t.for} choices={choices} value={mind} onChange={setMind} />
        )}
        {inUse && <Badge tone="good">{words.inUse}</Badge>}
        {!inUse && asShown && (
          <CommandButton
            label={verbs.adopt}
            className="primary"
            command={asShown({ adopt_program: { agent: mind || agent.id, artifact } })}
            onDone={follow}
          />
        )}
        {children}
      </div>
      {errand}
    </>
  );
}
