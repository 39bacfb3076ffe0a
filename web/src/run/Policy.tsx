import type { ReactNode } from "react";
import { spelledOut } from "../content/inert";
import { Facts } from "../design/lists";
import { messages } from "../i18n/messages";
import type { Admit, RunPolicy } from "../wire/schema";

const t = messages({
  mode: ["Mode", "模式"],
  chat: ["Reads and answers, and does not act", "只读取和回答，不执行操作"],
  work: ["Acts, in a worktree of its own", "在自己的工作树中执行操作"],
  write: ["May change", "可修改"],
  none: ["Nothing", "不可修改"],
  create: ["New files only", "仅限新文件"],
  full: ["Any file", "任意文件"],
  admit: ["Accepted on", "验收依据"],
  standing: ["Its own word", "它自己的说明"],
  review: ["Another mind's review", "另一个心智的评审"],
  check: ["This command's success:", "此命令执行成功："],
  landing: ["Its work", "工作成果"],
  ordinary: ["Is merged", "会被合并"],
  experiment: ["Stays on its branch", "留在自己的分支上"],
  worktree: ["Worktree", "工作树"],
});

/** What a delegate may do, and what its work must pass. */
export function Policy({ policy, worktree }: { policy: RunPolicy; worktree?: string | null }): ReactNode {
  const { mode = "work", write = "full", landing = "ordinary" } = policy;
  // The generated type loses the variant that holds a command.
  const admit = (policy.admit ?? "standing") as Admit;
  return (
    <Facts
      rows={{
        [t.mode]: t[mode],
        [t.write]: mode === "work" && t[write],
        [t.admit]:
          typeof admit === "string" ? (
            t[admit]
          ) : (
            <>
              {t.check} <code>{spelledOut(admit.check)}</code>
            </>
          ),
        [t.landing]: mode === "work" && t[landing],
        [t.worktree]: worktree && <code>{worktree}</code>,
      }}
    />
  );
}
