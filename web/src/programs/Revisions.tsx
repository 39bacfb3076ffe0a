import type { ReactNode } from "react";
import { TextDiff } from "../content/Diff";
import { spelledOut } from "../content/inert";
import { StoredText } from "../content/StoredText";
import { Loaded } from "../design/feedback";
import { Choice } from "../design/fields";
import { Panel } from "../design/layout";
import { shortId } from "../i18n/format";
import { messages } from "../i18n/messages";
import { words } from "../i18n/vocabulary";
import { useAddress } from "../shell/address";
import { useDerived } from "../wire/readings";
import type { BoundProgram } from "../wire/schema";
import { Adopt } from "./Adopt";
import type { Programs } from "./names";
import { DEFAULT, MAIN, sourceOf } from "./sources";

const t = messages({
  from: ["From", "从"],
  to: ["To", "到"],
  default: ["The default program", "默认程序"],
  interface: ["What a caller would notice", "调用方会察觉的变化"],
  source: ["Source", "源码"],
  same: ["The files are the same.", "文件完全相同。"],
});

/** What an adoption under this name would replace. Nothing is the empty text. */
export function formerOf(programs: BoundProgram[], name: string): string {
  return programs.find((it) => it.name === name && !it.mind)?.artifact ?? (name === MAIN ? DEFAULT : "");
}

interface Pair {
  agent: string;
  from: string;
  to: string;
}

export function InterfaceDiff({ agent, from, to }: Pair): ReactNode {
  return (
    <div className="stack tight">
      <h3>{t.interface}</h3>
      <StoredText query={{ library: { agent, topic: "diff", name: from || DEFAULT, to } }} />
    </div>
  );
}

export function SourceDiff({ agent, from, to }: Pair): ReactNode {
  const reading = useDerived(["fixed", "sources", agent, from, to], () =>
    Promise.all([from ? sourceOf(agent, from) : undefined, sourceOf(agent, to)]),
  );
  if (!reading.data) return <Loaded reading={reading} />;
  const [old, { entry, files: after }] = reading.data;
  const before = { ...old?.files };
  // An entry that has only been given another name is compared with what it was.
  if (old && !(entry in before) && !(old.entry in after)) {
    before[entry] = before[old.entry]!;
    delete before[old.entry];
  }
  const paths = Object.keys({ ...before, ...after }).filter((path) => before[path] !== after[path]);
  if (paths.length === 0) return <p className="muted">{t.same}</p>;
  return paths.map((path) => (
    <div key={path} className="stack tight">
      <h3 className="mono">{spelledOut(path)}</h3>
      <TextDiff before={before[path] ?? ""} after={after[path] ?? ""} />
    </div>
  ));
}

export function Comparison(props: Programs): ReactNode {
  const { agent, programs, builds, adoptions } = props;
  const address = useAddress();
  const pair = { agent: agent.id, from: address.get("from") ?? "", to: address.get("to") ?? DEFAULT };
  const names = new Map([pair.from, pair.to].filter((id) => id && id !== DEFAULT).map((id) => [id, ""]));
  for (const { artifact, name } of [...builds, ...adoptions, ...programs])
    if (artifact) names.set(artifact, name);
  const known = [
    [DEFAULT, t.default] as const,
    ...[...names].map(([id, name]) => [id, `${name} ${shortId(id)}`] as const),
  ];
  return (
    <>
      <div className="card padded stack">
        <div className="columns medium">
          <Choice
            label={t.from}
            choices={[["", words.none], ...known]}
            value={pair.from}
            onChange={(from) => address.replace({ from })}
          />
          <Choice label={t.to} choices={known} value={pair.to} onChange={(to) => address.replace({ to })} />
        </div>
        <InterfaceDiff {...pair} />
        {pair.to !== DEFAULT && (
          <Adopt key={pair.to} {...props} artifact={pair.to} name={names.get(pair.to)} />
        )}
      </div>
      <Panel title={t.source}>
        <SourceDiff {...pair} />
      </Panel>
    </>
  );
}
