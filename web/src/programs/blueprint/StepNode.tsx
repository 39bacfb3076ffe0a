import { Handle, Position, useUpdateNodeInternals, type Node, type NodeProps } from "@xyflow/react";
import { Pencil } from "lucide-react";
import { useEffect, type ReactNode } from "react";
import { Badge } from "../../design/feedback";
import { messages } from "../../i18n/messages";
import { words } from "../../i18n/vocabulary";
import { conditionText, type Step } from "./blueprint";

const t = messages({
  edit: (id: string) => [`Edit ${id}`, `修改 ${id}`],
  whole: ["all of it", "全部"],
  when: (test: string) => [`Only if ${test}`, `仅当 ${test}`],
});

export type Drawn = Node<
  { step?: Step; takes: string[]; gives: string[]; output?: string | null; onEdit(id: string): void },
  "step"
>;

/** A node with a handle for each port. The input is one with no step. */
export function StepNode({ id, data: { step, takes, gives, output, onEdit } }: NodeProps<Drawn>): ReactNode {
  const measure = useUpdateNodeInternals();
  const ports = [...takes, ...gives].join();
  useEffect(() => measure(id), [measure, id, ports]);
  const field = (port: string): string => port.slice(id.length + 1);
  return (
    <div className="card step">
      <div className="row ruled">
        {step && <Handle type="target" position={Position.Left} id={id} isConnectable={false} />}
        <strong className="clip grow">
          {id} {step && step.call !== id && <span className="muted">{step.call}</span>}
        </strong>
        <button className="quiet nodrag nokey" aria-label={t.edit(id)} onClick={() => onEdit(id)}>
          <Pencil />
        </button>
      </div>
      {step?.when && <p className="ruled condition">{t.when(conditionText(step.when))}</p>}
      <div className="ports">
        <div>
          {takes.map((port) => {
            const fixed = JSON.stringify(step?.args?.[field(port)]);
            return (
              <div key={port} title={fixed}>
                <Handle type="target" position={Position.Left} id={port} />
                <span className="clip">
                  {field(port)} <span className="muted">{fixed}</span>
                </span>
              </div>
            );
          })}
        </div>
        <div>
          {gives.map((port) => (
            <div key={port}>
              {port === output && <Badge tone="accent">{words.result}</Badge>}
              <span className={port === id ? "clip muted" : "clip"}>{field(port) || t.whole}</span>
              <Handle type="source" position={Position.Right} id={port} />
            </div>
          ))}
        </div>
      </div>
    </div>
  );
}
