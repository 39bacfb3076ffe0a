import { useState, type ReactNode } from "react";
import { spelledOut } from "../content/inert";
import { Button } from "../design/buttons";
import { LinkedDialog } from "../design/Dialog";
import { Callout } from "../design/feedback";
import { messages } from "../i18n/messages";
import { pretty, SchemaForm } from "../schema/SchemaForm";
import { useErrand } from "../setup/Errand";
import { useAddress } from "../shell/address";
import type { ManagedFunction } from "../wire/schema";
import { verbs, type Programs } from "./names";

const t = messages({
  replaced: [
    "The function has been replaced or removed since this form was made, so the host will refuse it.",
    "此表单生成之后，该函数已被替换或移除，宿主会拒绝这次调用。",
  ],
  reload: ["Load the new form", "加载新表单"],
  missing: ["This agent has no such function.", "这个智能体没有这个函数。"],
});

interface Offered {
  /** The mind that has it. */
  to: string;
  artifact: string;
  managed: ManagedFunction;
}

/** The form of the function that the address names. */
export function CallDialog({ agent, programs }: Programs): ReactNode {
  const address = useAddress();
  const wanted = address.get("function");
  const [now] = programs.flatMap(({ mind, artifact, manifest }) =>
    manifest.functions
      .filter(({ id }) => wanted === (mind ? `${mind}:${id}` : id))
      .map((managed) => ({ to: mind ?? agent.id, artifact, managed })),
  );
  return (
    <LinkedDialog by={["function"]} title={wanted ?? ""}>
      <Kept key={wanted} now={now} />
    </LinkedDialog>
  );
}

/** A form keeps the revision that it was made for, since what was typed may mean something else to the next. */
function Kept({ now }: { now?: Offered }): ReactNode {
  const [made, setMade] = useState(now);
  if (!made) return <p>{t.missing}</p>;
  return (
    <>
      {now?.artifact !== made.artifact && (
        <Callout
          tone="warn"
          text={t.replaced}
          action={now && <Button label={t.reload} onClick={() => setMade(now)} />}
        />
      )}
      <CallForm key={made.artifact} {...made} />
    </>
  );
}

/** With `tried`, it calls the artifact itself, which need not be adopted. */
export function CallForm({ to, artifact, managed, tried }: Offered & { tried?: boolean }): ReactNode {
  const { id, description, input, surfaces } = managed;
  const [errand, follow] = useErrand({ reply: returned });
  return (
    <>
      {description && <p className="prose">{spelledOut(description)}</p>}
      <SchemaForm
        schema={input}
        jsonOnly={!surfaces.includes("workbench")}
        submit={verbs.call}
        command={(args) => ({
          call_function: { agent: to, name: tried ? `${id}@${artifact}` : id, args, revision: artifact },
        })}
        stays
        onSend={follow}
        onDone={follow}
      />
      {errand}
    </>
  );
}

function returned(reply: string): ReactNode {
  let text = reply;
  try {
    text = pretty(JSON.parse(reply));
  } catch {
    // A long result has been shortened, and is shown as it came.
  }
  return <pre className="bounded">{text}</pre>;
}
