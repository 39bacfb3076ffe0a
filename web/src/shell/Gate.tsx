import type { ReactNode } from "react";
import { Preferences } from "./Preferences";

/** A page that stands alone, outside the workbench. */
export function Gate({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <main className="gate">
      <title>{`${title} · Abide`}</title>
      <div className="card stack">
        <img src="/icon.svg" alt="" width={36} height={36} />
        <h1>{title}</h1>
        {children}
      </div>
      <Preferences />
    </main>
  );
}
