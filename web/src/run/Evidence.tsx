import { Images } from "lucide-react";
import type { ReactNode } from "react";
import { InspectLink } from "../content/Inspector";
import { StoredImage } from "../content/Media";
import { StoredText } from "../content/StoredText";
import { Empty, Loaded } from "../design/feedback";
import { Card } from "../design/layout";
import { messages } from "../i18n/messages";
import { RunLink } from "../runs/RunLink";
import { ask } from "../wire/host";
import { useDerived } from "../wire/readings";
import type { EvidenceAnswer, EvidenceItem, RunId } from "../wire/schema";
import { descendants } from "./Family";

const t = messages({
  empty: ["No evidence yet", "还没有证据"],
  hint: [
    "Screenshots that tools took, and what tasks were finished with, in this run and those that it started.",
    "此运行及其发起的运行中，工具截取的图片和任务完成时提交的证据。",
  ],
  task: (node: string) => [`Task ${node} was finished with`, `任务 ${node} 的完成证据`],
  open: ["Open", "打开"],
});

async function gather(top: RunId): Promise<EvidenceAnswer[]> {
  const runs = [top, ...(await descendants(top)).map(({ run }) => run).reverse()];
  const all = await Promise.all(runs.map((run) => ask({ evidence: { run } })));
  return all.filter(({ items }) => items.length > 0);
}

export function Evidence({ run }: { run: RunId }): ReactNode {
  const reading = useDerived(["live", "gallery", run], () => gather(run));
  return (
    <Loaded reading={reading}>
      {reading.data?.length === 0 && <Empty icon={Images} title={t.empty} hint={t.hint} />}
      {reading.data?.map(({ run: of, items }) => (
        <Card key={of} title={<RunLink run={of} by="task" />}>
          <div className="padded gallery">
            {items.map((item) => (
              <Proof key={item.at} {...item} />
            ))}
          </div>
        </Card>
      ))}
    </Loaded>
  );
}

function Proof({ node, locator, picture }: EvidenceItem): ReactNode {
  if (picture)
    return (
      <figure>
        <StoredImage locator={locator} />
        <figcaption className="muted small">{`${picture.width} × ${picture.height}`}</figcaption>
      </figure>
    );
  return (
    <div className="stack tight proof">
      <div className="row small">
        <span className="muted grow">{node && t.task(node)}</span>
        <InspectLink label={t.open} id={locator} />
      </div>
      <StoredText query={{ content: { locator } }} />
    </div>
  );
}
