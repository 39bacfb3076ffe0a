import dagre from "@dagrejs/dagre";
import { INPUT, linksOf, nodeOf, type Blueprint } from "./blueprint";

const WIDTH = 220;
const GAP = 70;
const ROW = 22;
const HEADER_ROWS = 4;

interface Point {
  x: number;
  y: number;
}

/** Where each node is drawn: where it was put or, if none was, in the order of its links. */
export function positionsOf(blueprint: Blueprint, rows: (id: string) => number): Map<string, Point> {
  const placed = blueprint.nodes.flatMap(({ id, at }) => (at ? { id, x: at[0], y: at[1] } : []));
  if (placed.length > 0) {
    const [xs, y] = [placed.map(({ x }) => x), Math.min(...placed.map((point) => point.y))];
    const others = blueprint.nodes.filter(({ at }) => !at);
    return new Map<string, Point>([
      [INPUT, { x: Math.min(...xs) - WIDTH - GAP, y }],
      ...placed.map(({ id, ...point }) => [id, point] as const),
      ...others.map(({ id }, n) => [id, { x: Math.max(...xs) + (n + 1) * (WIDTH + GAP), y }] as const),
    ]);
  }
  const graph = new dagre.graphlib.Graph().setGraph({ rankdir: "LR", ranksep: GAP, edgesep: 2 * GAP });
  const ids = [INPUT, ...blueprint.nodes.map(({ id }) => id)];
  for (const id of ids) graph.setNode(id, { width: WIDTH, height: (rows(id) + HEADER_ROWS) * ROW });
  for (const ends of linksOf(blueprint).map(({ from, to }) => [nodeOf(from), nodeOf(to)] as const))
    if (ends.every((id) => ids.includes(id))) graph.setEdge(...ends, {});
  for (const id of ids.slice(1)) if (!graph.inEdges(id)?.length) graph.setEdge(INPUT, id, {});
  dagre.layout(graph);
  return new Map(
    ids.map((id) => {
      const { x, y, height } = graph.node(id);
      return [id, { x: x - WIDTH / 2, y: y - height / 2 }];
    }),
  );
}
