import { useAddress } from "../shell/address";
import "./setup.css";

function show(row: HTMLElement | null): void {
  // The shell scrolls a new page to its top first.
  requestAnimationFrame(() => row?.scrollIntoView({ block: "nearest" }));
  row?.focus({ preventScroll: true });
}

/** The properties that mark a row and bring it into view, if that parameter of the address names it. */
export function useLinked(parameter: string, name: string): object {
  const isIt = useAddress().get(parameter)?.toLowerCase() === name.toLowerCase();
  return isIt ? { "aria-current": true, tabIndex: -1, ref: show } : {};
}
