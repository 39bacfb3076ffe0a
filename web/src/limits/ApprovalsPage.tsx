import { CircleCheck } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { Empty, Loaded } from "../design/feedback";
import { Card, Page } from "../design/layout";
import { messages } from "../i18n/messages";
import { titles } from "../i18n/titles";
import { useReading } from "../wire/readings";
import { ApprovalCard } from "./ApprovalCard";

const t = messages({
  about: [
    "Calls that wait for your answer. They keep waiting across restarts.",
    "等待你答复的调用。重启之后仍会继续等待。",
  ],
  empty: ["Nothing waits for you", "没有等待你处理的事项"],
  hint: ["An agent asks only when a grant says so.", "只有授权要求询问时，智能体才会询问。"],
  grants: ["See the grants", "查看授权"],
});

export function ApprovalsPage(): ReactNode {
  return (
    <Page title={titles.approvals} about={t.about}>
      <Loaded reading={useReading("approvals")}>
        {({ approvals }) =>
          approvals.length ? (
            approvals.map((approval) => <ApprovalCard key={approval.operation} approval={approval} />)
          ) : (
            <Card>
              <Empty icon={CircleCheck} title={t.empty} hint={t.hint}>
                <Link className="button" href="/grants">
                  {t.grants}
                </Link>
              </Empty>
            </Card>
          )
        }
      </Loaded>
    </Page>
  );
}
