import { SquareFunction } from "lucide-react";
import { useState, type ReactNode } from "react";
import { spelledOut } from "../content/inert";
import { Callout, Empty } from "../design/feedback";
import { Card } from "../design/layout";
import { shortId } from "../i18n/format";
import { messages } from "../i18n/messages";
import { pretty, SchemaForm } from "../schema/SchemaForm";
import { useErrand } from "../setup/Errand";
import { useAddress } from "../shell/address";
import type { Agent, ManagedFunction, ProgramsAnswer } from "../wire/schema";
import { verbs } from "./names";

const t = messages({
  empty: ["This agent has no function of its own", "这个智能体还没有自己的函数"],
  hint: ["Adopt a tool or a blueprint, and call it here.", "采用一个工具或蓝图后，即可在这里调用。"],
  function: ["Function", "函数"],
  madeFor: [(id: string) => `This form is for ${id}.`, (id: string) => `此表单对应 ${id}。`],
  replaced: [
    "The function has been replaced or removed since this form was made, so the host will refuse it.",
    "此表单生成之后，该函数已被替换或移除，宿主会拒绝这次调用。",
  ],
  reload: ["Load the new form", "加载新表单"],
});

interface Offered {
  key: string;
  /** The mind that has it. */
  to: string;
  artifact: string;
  managed: ManagedFunction;
}

export function Console({ agent, programs }: { agent: Agent } & ProgramsAnswer): ReactNode {
  const address = useAddress();
  const all = programs.flatMap(({ mind, artifact, manifest }) =>
    manifest.functions.map((managed) => ({
      key: mind ? `${mind}:${managed.id}` : managed.id,
      to: mind ?? agent.id,
      artifact,
      managed,
    })),
  );
  // A form keeps the revision that it was made for, since what was typed may mean something else to the next.
  const [made, setMade] = useState<Offered>();
  const wanted = all.find(({ key }) => key === address.get("function")) ?? (made ? undefined : all[0]);
  if (wanted && wanted.key !== made?.key) setMade(wanted);
  if (!made)
    return (
      <Card>
        <Empty icon={SquareFunction} title={t.empty} hint={t.hint} />
      </Card>
    );
  const now = all.find(({ key }) => key === made.key);
  return (
    <Card
      title={made.key}
      actions={
        <select
          aria-label={t.function}
          value={made.key}
          onChange={({ target }) => address.replace({ function: target.value })}
        >
          {(now ? all : [made, ...all]).map(({ key }) => (
            <option key={key}>{key}</option>
          ))}
        </select>
      }
    >
      <div className="padded stack">
        {now?.artifact !== made.artifact && (
          <Callout tone="warn" action={now && <button onClick={() => setMade(now)}>{t.reload}</button>}>
            {t.replaced}
          </Callout>
        )}
        <CallForm
          key={`${made.key} ${made.artifact}`}
          to={made.to}
          artifact={made.artifact}
          managed={made.managed}
        />
        <p className="muted small">{t.madeFor(shortId(made.artifact))}</p>
      </div>
    </Card>
  );
}

/** With `tried`, it calls the artifact itself, which need not be adopted. */
export function CallForm({
  to,
  artifact,
  managed,
  tried,
}: Omit<Offered, "key"> & { tried?: boolean }): ReactNode {
  const { id, description, input, surfaces } = managed;
  const [errand, follow] = useErrand(returned);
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
