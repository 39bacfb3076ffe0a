import type { ReactNode } from "react";
import { Link, useLocation } from "wouter";
import { CommandButton } from "../design/forms";
import { messages } from "../i18n/messages";
import { Adopt } from "../programs/Adopt";
import { programsAt } from "../programs/names";
import { variant } from "../wire/host";
import type { Agent } from "../wire/schema";

const t = messages({
  candidate: ["Its program has passed the check, and waits for you.", "它的程序已通过检查，等待你的决定。"],
  meet: ["Meet it in a trial", "在试验中见见它"],
  source: ["Read its program", "查看它的程序"],
});

/** A program that is left for the owner to review. `children` are other things to do about it. */
export function Candidate({
  agent,
  artifact,
  children,
}: {
  agent: Agent;
  artifact: string;
  children?: ReactNode;
}): ReactNode {
  const [, navigate] = useLocation();
  return (
    <>
      <strong role="status">{t.candidate}</strong>
      <Adopt agent={agent} programs={[]} artifact={artifact}>
        <CommandButton
          command={{ create_trial: { agent: agent.id, change: { program: artifact } } }}
          onDone={(answer) => navigate(`/trials/${variant(answer, "trial")!.trial.id}`)}
        >
          {t.meet}
        </CommandButton>
        <Link className="button" href={programsAt(agent.id, "edit", { from: artifact })}>
          {t.source}
        </Link>
        {children}
      </Adopt>
    </>
  );
}
