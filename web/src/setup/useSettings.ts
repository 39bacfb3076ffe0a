import { useReading } from "../wire/readings";
import type { Scope, Setting } from "../wire/schema";

/** The settings as they apply to a scope. There are none until they have been read. */
export function useSettings(scope: Scope = "home"): Setting[] {
  return useReading({ settings: { scope } }).data?.settings ?? [];
}

export function useSetting(key: string, scope?: Scope): Setting | undefined {
  return useSettings(scope).find((setting) => setting.key === key);
}
