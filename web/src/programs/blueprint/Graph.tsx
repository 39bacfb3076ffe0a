import { Background, Controls, ReactFlow, useReactFlow, useViewportStore, type Edge } from "@xyflow/react";
import { useEffect, useState, type ReactNode } from "react";
import { Button } from "../../design/buttons";
import { Dialog } from "../../design/Dialog";
import { Callout, Loaded } from "../../design/feedback";
import { Picker } from "../../design/fields";
import { messages } from "../../i18n/messages";
import { pretty } from "../../schema/SchemaForm";
import { useReading } from "../../wire/readings";
import {
  added,
  connected,
  follows,
  INPUT,
  linksOf,
  nodeOf,
  parse,
  portsOf,
  removed,
  unlinked,
  type Blueprint,
  type Step,
} from "./blueprint";
import { InputForm, StepForm, type Edited } from "./forms";
import { positionsOf } from "./layout";
import { StepNode, type Drawn } from "./StepNode";
import "@xyflow/react/style.css";
import "./graph.css";

const t = messages({
  undrawable: [
    "This text cannot be drawn as a blueprint. Mend it as JSON; a build says what is wrong.",
    "这段文本无法绘制为蓝图。请在 JSON 中修正；构建会指出问题所在。",
  ],
  callable: ["What the node calls", "节点调用的对象"],
  add: ["Add a node", "添加节点"],
  tidy: ["Tidy", "整理"],
  how: [
    "Drag from a result to an argument, or choose it in the node's form. Delete removes what is selected.",
    "从结果拖到参数即可连线，也可以在节点的表单中选择。按 Delete 键删除选中项。",
  ],
});

const labels = messages({
  "controls.zoomIn.ariaLabel": ["Zoom in", "放大"],
  "controls.zoomOut.ariaLabel": ["Zoom out", "缩小"],
  "controls.fitView.ariaLabel": ["Show all", "显示全部"],
});

const NODE_TYPES = { step: StepNode };
/** What a phone cannot show at a size that can be read is left to panning. */
const FIT = { maxZoom: 1, minZoom: 0.45 };

type CodeOf = { agent: string; text: string; onChange(text: string): void };

/** Draws a blueprint's text, and gives each edit back as text. */
export default function Graph({ agent, text, onChange }: CodeOf): ReactNode {
  const blueprint = parse(text);
  const write = (next: Blueprint): void => onChange(`${pretty(next)}\n`);
  const reading = useReading({ callables: { agent } });
  if (!blueprint)
    return (
      <div className="padded">
        <Callout tone="warn" text={t.undrawable} />
      </div>
    );
  return (
    <Loaded reading={reading}>{(all) => <Drawing {...all} blueprint={blueprint} onChange={write} />}</Loaded>
  );
}

function Drawing({ blueprint, callables, onChange }: Edited): ReactNode {
  const [call, setCall] = useState(callables[0]?.name ?? "");
  const [editing, setEditing] = useState<string>();
  // What only the drawing knows: sizes, the selection, and a drag that has not ended.
  const [known, setKnown] = useState<Drawn[]>([]);
  const [selected, setSelected] = useState<string[]>([]);

  const ids = [INPUT, ...blueprint.nodes.map(({ id }) => id)];
  const ports = new Map(ids.map((id) => [id, portsOf(blueprint, callables, id)]));
  const positions = positionsOf(blueprint, (id) =>
    Math.max(ports.get(id)!.takes.length, ports.get(id)!.gives.length),
  );
  const nodes = ids.map((id): Drawn => {
    const was = known.find((node) => node.id === id);
    const step = blueprint.nodes.find((node) => node.id === id);
    return {
      ...was,
      id,
      type: "step",
      ariaLabel: id,
      draggable: id !== INPUT,
      deletable: id !== INPUT,
      position: was?.dragging ? was.position : positions.get(id)!,
      data: { ...ports.get(id)!, step, output: blueprint.output, onEdit: setEditing },
    };
  });
  const links = new Map(linksOf(blueprint).map((link) => [JSON.stringify(link), link]));
  const edges = [...links].map(([id, { kind, from, to }]): Edge => ({
    id,
    source: nodeOf(from),
    sourceHandle: from,
    target: nodeOf(to),
    targetHandle: to,
    className: kind,
    ariaLabel: `${from} → ${to}`,
    selected: selected.includes(id),
  }));
  const form = {
    blueprint,
    callables,
    onChange: (next: Blueprint) => (onChange(next), setEditing(undefined)),
  };
  const step = blueprint.nodes.find(({ id }) => id === editing);
  const placed = blueprint.nodes.some(({ at }) => at);
  const place = (at: (id: string) => Step["at"]): void =>
    onChange({ ...blueprint, nodes: blueprint.nodes.map((it) => ({ ...it, at: at(it.id) })) });

  return (
    <>
      <div className="padded ruled row wrap">
        <Picker
          aria-label={t.callable}
          choices={callables.map(({ name }) => name)}
          value={call}
          onChange={setCall}
        />
        <button onClick={() => onChange(added(blueprint, call))}>{t.add}</button>
        {placed && <Button className="quiet" label={t.tidy} onClick={() => place(() => undefined)} />}
        <p className="lead muted small">{t.how}</p>
      </div>
      <div className="graph">
        <ReactFlow
          nodes={nodes}
          edges={edges}
          nodeTypes={NODE_TYPES}
          ariaLabelConfig={labels}
          deleteKeyCode={editing ? null : ["Delete", "Backspace"]}
          minZoom={0.15}
          fitView
          fitViewOptions={FIT}
          onNodesChange={(changes) => {
            const next = changes.applyTo(nodes);
            setKnown(next);
            if (!changes.getByType("position").some(({ dragging }) => !dragging)) return;
            place((id) => {
              const { x, y } = next.find((node) => node.id === id)!.position;
              return [Math.round(x), Math.round(y)];
            });
          }}
          onEdgesChange={(changes) =>
            setSelected(changes.applyTo(edges).flatMap((it) => (it.selected ? it.id : [])))
          }
          isValidConnection={({ source, target }) => !follows(blueprint, source, target)}
          onConnect={({ sourceHandle, targetHandle }) =>
            onChange(connected(blueprint, sourceHandle!, targetHandle!))
          }
          onDelete={(gone) => {
            const rest = gone.edges.map(({ id }) => links.get(id)!).reduce(unlinked, blueprint);
            onChange(gone.nodes.map(({ id }) => id).reduce(removed, rest));
          }}
        >
          <Background />
          <Controls showInteractive={false} />
          <Refit key={placed ? ids.length : JSON.stringify([...positions.values()])} />
        </ReactFlow>
      </div>
      {editing && (
        <Dialog
          title={step ? `${step.id}: ${step.call}` : blueprint.id}
          onClose={() => setEditing(undefined)}
        >
          {step ? <StepForm {...form} step={step} /> : <InputForm {...form} />}
        </Dialog>
      )}
    </>
  );
}

/** Brings all nodes into view. Key it by what moves them. */
function Refit(): ReactNode {
  const { fitView } = useReactFlow();
  const width = useViewportStore((state) => state.width);
  useEffect(() => void fitView(FIT), [fitView, width]);
  return null;
}
