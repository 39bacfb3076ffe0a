import { useReading } from "./readings";
import type { Command, Thing } from "./schema";

/**
 * For a control that acts at one click: makes its command one that the host refuses if the thing is no longer as
 * the page shows it. There is none until the revision is known.
 */
export function useAsShown(thing: Thing): ((command: Command) => Command) | undefined {
  const { data } = useReading({ revision: { thing } });
  return data && ((command) => ({ if_unchanged: { thing, revision: data.revision ?? null, command } }));
}
