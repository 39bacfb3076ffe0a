import { useQuery, type UseQueryResult } from "@tanstack/react-query";
import { createContext } from "react";
import { ask, tell } from "./host";
import { readAgain, useReading } from "./readings";
import type { Command, Thing } from "./schema";

/** How the forms below send their commands. */
export const Sender = createContext(tell);

export async function revisionOf(thing: Thing): Promise<string | null> {
  return (await ask({ revision: { thing } })).revision ?? null;
}

/** The command, refused if the thing's name is in use. */
export function unlessTaken(thing: Thing, command: Command): Command {
  return { if_unchanged: { thing, revision: null, command } };
}

/** A sender whose commands are refused once anyone else has changed the thing. Draw the form when it is there. */
export function useGuard(thing: Thing): UseQueryResult<typeof tell> {
  return useQuery({
    queryKey: ["guard", thing],
    gcTime: 0,
    staleTime: Infinity,
    async queryFn() {
      let revision = await revisionOf(thing);
      // In this order, the form's values are never older than its revision.
      await readAgain();
      return async (command: Command) => {
        const answer = await tell({ if_unchanged: { thing, revision, command } });
        revision = await revisionOf(thing);
        return answer;
      };
    },
  });
}

/**
 * For a control that acts at one click: makes its command one that the host refuses if the thing is no longer as
 * the page shows it. There is none until the revision is known.
 */
export function useAsShown(thing: Thing): ((command: Command) => Command) | undefined {
  const { data } = useReading({ revision: { thing } });
  return data && ((command) => ({ if_unchanged: { thing, revision: data.revision ?? null, command } }));
}
