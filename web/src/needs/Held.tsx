import { FileWarning } from "lucide-react";
import type { ReactNode } from "react";
import { UnifiedDiff } from "../content/Diff";
import { spelledOut } from "../content/inert";
import { CommandButton } from "../design/commands";
import { messages } from "../i18n/messages";
import type { HeldInstructions } from "../wire/schema";
import { Asking } from "./Asking";

const t = messages({
  title: ["Accept these instructions?", "接受这些指令吗？"],
  where: ["AGENTS.md or CLAUDE.md in", "AGENTS.md 或 CLAUDE.md，位于"],
  why: [
    "A run that had read outside text may have made this change. Agents are told the earlier text until you accept it. To refuse it, put the file back as it was.",
    "这项改动可能出自读取过外部文本的运行。在你接受之前，智能体得到的仍是原来的内容。若要拒绝，请把文件改回原样。",
  ],
  accept: ["Accept", "接受"],
});

export function HeldCard({ held: { folder, revision, diff } }: { held: HeldInstructions }): ReactNode {
  // This name stands for either file, even a removed one. To accept the folder would vouch for every file in it.
  const path = `${folder}/AGENTS.md`;

  return (
    <Asking icon={FileWarning} title={t.title}>
      <p className="prose">
        {t.where} <code>{spelledOut(folder)}</code>
      </p>
      <p className="muted small">{t.why}</p>
      <UnifiedDiff patch={diff} atFirst={Infinity} />
      <div>
        <CommandButton label={t.accept} className="primary" command={{ accept: { path, revision } }} />
      </div>
    </Asking>
  );
}
