import type { RunSummary } from "../wire/schema";

type Kin = Pick<RunSummary, "run" | "parent" | "started">;

/** Puts each run under its parent, oldest first. Those whose parent is not listed keep their order. */
export function nested<Run extends Kin>(runs: Run[]): (Run & { depth: number })[] {
  const children = new Map<string, Run[]>(runs.map(({ run }) => [run, []]));
  const tops: Run[] = [];
  for (const run of runs) (children.get(run.parent ?? "") ?? tops).push(run);
  const branch = (run: Run, depth: number): (Run & { depth: number })[] => [
    { ...run, depth },
    ...children
      .get(run.run)!
      .toReversed()
      .sort((a, b) => a.started - b.started)
      .flatMap((child) => branch(child, depth + 1)),
  ];
  return tops.flatMap((run) => branch(run, 0));
}
