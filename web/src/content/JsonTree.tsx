import type { ReactNode } from "react";
import { Lazy } from "../design/lists";

const OPEN_DEPTH = 5;
/** Of a long list, such as the messages of a request, only the last few start open. */
const OPEN_ITEMS = 8;
const FOLDED = ["tools"];

/** JSON with its strings unescaped. A closed branch is not drawn. */
export function JsonTree({ value }: { value: object }): ReactNode {
  return (
    <div className="json">
      <Members value={value} depth={0} />
    </div>
  );
}

function Members({ value, depth }: { value: object; depth: number }): ReactNode {
  const members: [string, unknown][] = Object.entries(value);
  return members.map(([name, member], index) => {
    if (typeof member === "object" && member !== null) {
      const open =
        depth < OPEN_DEPTH &&
        !FOLDED.includes(name) &&
        (!Array.isArray(value) || index >= members.length - OPEN_ITEMS);
      const title = (
        <>
          <b>{name}</b> <span className="muted">{gistOf(member)}</span>
        </>
      );
      return (
        <Lazy key={name} className="" title={title} open={open}>
          <div>
            <Members value={member} depth={depth + 1} />
          </div>
        </Lazy>
      );
    }
    const long = typeof member === "string" && (member.length > 80 || member.includes("\n"));
    return (
      <div key={name}>
        <b>{name}</b>: {long ? <pre className="text">{member}</pre> : JSON.stringify(member)}
      </div>
    );
  });
}

function gistOf(value: object): string | undefined {
  if (Array.isArray(value)) return `[${value.length}]`;
  return Object.values(value)
    .find((member) => typeof member === "string")
    ?.slice(0, 40);
}
