import type { ReactNode } from "react";
import { LinkButton } from "../design/buttons";
import { When } from "../design/feedback";
import { badges, Fold, Item, smallPrint } from "../design/lists";
import { messages } from "../i18n/messages";
import { who, words } from "../i18n/vocabulary";
import { toRun } from "../runs/RunLink";
import type { Adoption, Build } from "../wire/schema";
import { ArtifactLink, programsAt, verbs, type Programs } from "./names";
import { Report } from "./Report";
import { formerOf } from "./Revisions";

const t = messages({
  about: ["What has been built and adopted", "构建和采用的记录"],
});

const states = badges({
  built: ["Built", "已构建"],
  failed: ["Failed to build", "构建失败", "bad"],
  adopted: ["Adopted", "已采用", "accent"],
  removed: ["Removed", "已移除"],
  rolledBack: ["Rolled back", "已回滚", "warn"],
});

function stateOf(event: Build | Adoption): ReactNode {
  if ("report" in event) return event.artifact ? states.built : states.failed;
  return event.rolled_back ? states.rolledBack : event.artifact ? states.adopted : states.removed;
}

export function History({ agent, programs, builds, adoptions }: Programs): ReactNode {
  const events = [...builds, ...adoptions].sort((a, b) => b.seq - a.seq);
  const row = (event: Build | Adoption): ReactNode => {
    const { seq, name, artifact, author, run } = event;
    const isBuild = "report" in event;
    const from = isBuild ? formerOf(programs, name) : (event.replaced ?? formerOf([], name));
    return (
      <Item
        key={seq}
        title={!isBuild && event.mind ? `${name} · ${event.mind}` : name}
        marks={stateOf(event)}
        notes={smallPrint(
          artifact && <ArtifactLink agent={agent.id} artifact={artifact} />,
          who(author),
          <When t={event.t} />,
          toRun(run),
        )}
        actions={
          artifact &&
          artifact !== from && (
            <LinkButton to={programsAt(agent.id, "compare", { from, to: artifact })} label={verbs.compare} />
          )
        }
      >
        {isBuild && <Report {...event.report} />}
      </Item>
    );
  };
  return (
    events.length > 0 && (
      <Fold title={words.history} about={t.about}>
        <div className="items">{events.map(row)}</div>
      </Fold>
    )
  );
}
