import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import "../limits/limits.css";

type AskingProps = { icon: LucideIcon; title: string; notes?: ReactNode; children: ReactNode };

/** The card of something that waits for the owner's word. */
export function Asking({ icon: Icon, title, notes, children }: AskingProps): ReactNode {
  return (
    <section className="card padded stack approval" aria-label={title}>
      <div className="row wrap">
        <Icon />
        <strong className="grow">{title}</strong>
        {notes}
      </div>
      {children}
    </section>
  );
}
