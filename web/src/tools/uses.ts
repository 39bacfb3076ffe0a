import type { DayCount, McpUsageAnswer, McpUse, SkillUsageAnswer, SkillUse } from "../wire/schema";

/** The uses of one skill, or of one tool of a server. */
export interface UsageLine {
  /** Empty for a server that no call has gone to. */
  name: string;
  server?: string | null;
  /** It is on a shelf, or its server is configured. */
  present: boolean;
  uses: (McpUse & Partial<SkillUse>)[];
  before?: number | null;
  per_day: DayCount[];
}

export function linesOf(answer: SkillUsageAnswer | McpUsageAnswer): UsageLine[] {
  if ("skills" in answer) return answer.skills.map((skill) => ({ ...skill, present: skill.held.length > 0 }));
  return answer.servers.flatMap(({ server, configured, tools }) =>
    (tools.length ? tools : [{ tool: "", uses: [], per_day: [] }]).map((tool) => ({
      ...tool,
      name: tool.tool,
      server,
      present: configured,
    })),
  );
}

export interface Tally {
  count: number;
  failed: number;
}

export function tally(days: Tally[]): Tally {
  const sum = (of: keyof Tally): number => days.reduce((total, day) => total + day[of], 0);
  return { count: sum("count"), failed: sum("failed") };
}

export function byDay(lines: UsageLine[]): [string, Tally][] {
  const days = new Map<string, Tally>();
  for (const one of lines.flatMap((line) => line.per_day))
    days.set(one.day, tally([one, days.get(one.day) ?? []].flat()));
  return [...days];
}
