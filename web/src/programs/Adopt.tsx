import { useState, type ReactNode } from "react";
import { Badge } from "../design/feedback";
import { Picker } from "../design/fields";
import { CommandButton } from "../design/forms";
import { messages } from "../i18n/messages";
import { words } from "../i18n/vocabulary";
import { useErrand } from "../setup/Errand";
import { useAsShown } from "../wire/asShown";
import type { Agent, BoundProgram } from "../wire/schema";
import { verbs } from "./names";
import { MAIN } from "./sources";

const t = messages({
  for: ["Who thinks with it", "由谁使用"],
  only: (mind: string) => [`Only ${mind}`, `仅 ${mind}`],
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
  const asShown = useAsShown({ programs: agent.id });
  const others = agent.minds.flatMap(({ lead, address }) =>
    lead ? [] : [[address, t.only(address)] as const],
  );
  const inUse = programs.some((it) => it.artifact === artifact && (it.mind ?? "") === mind);
  return (
    <>
      <div className="row wrap">
        {name === MAIN && others.length > 0 && (
          <Picker
            aria-label={t.for}
            choices={[["", agent.name], ...others]}
            value={mind}
            onChange={setMind}
          />
        )}
        {inUse && <Badge tone="good">{words.inUse}</Badge>}
        {!inUse && asShown && (
          <CommandButton
            className="primary"
            command={asShown({ adopt_program: { agent: mind || agent.id, artifact } })}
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
