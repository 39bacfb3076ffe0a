import { useState } from "react";
import { parseObject } from "../content/changes";

/** An object that outlives a reload of this tab. Key the caller by `name`. */
export function useStored<Value extends object>(name: string): [Value | undefined, (next?: Value) => void] {
  const key = `abide.draft.${name}`;
  const [value, setValue] = useState(
    () => parseObject(sessionStorage.getItem(key) ?? "") as Value | undefined,
  );
  const change = (next?: Value): void => {
    setValue(next);
    sessionStorage.removeItem(key);
    try {
      if (next) sessionStorage.setItem(key, JSON.stringify(next));
    } catch {
      // The storage is full. The edit still stands until the editor is left.
    }
  };
  return [value, change];
}

/** Where the edits came from that this tab last made to an agent's programs. */
export const useLastOrigin = (agent: string): ReturnType<typeof useStored<{ from: string }>> =>
  useStored(`editor.${agent}`);
