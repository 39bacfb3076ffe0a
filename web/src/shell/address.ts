import { useLocation, useSearchParams } from "wouter";

export interface Address {
  get(name: string): string | null;
  /** This address with some parameters changed. An empty value removes one. */
  with(changes: Record<string, string | null>): string;
  replace(changes: Record<string, string | null>): void;
}

/** The state of a view lives in the query string, so that every view can be linked to. */
export function useAddress(): Address {
  const [path, navigate] = useLocation();
  const [parameters] = useSearchParams();
  const changed = (changes: Record<string, string | null>): string => {
    const next = new URLSearchParams(location.search);
    for (const [name, value] of Object.entries(changes)) {
      if (value) next.set(name, value);
      else next.delete(name);
    }
    return next.size ? `${path}?${next}` : path;
  };
  return {
    get: (name) => parameters.get(name),
    with: changed,
    replace: (changes) => navigate(changed(changes), { replace: true }),
  };
}
