import { Download } from "lucide-react";
import { lazy, Suspense, type ReactNode } from "react";
import { Link } from "wouter";
import { CheckpointView } from "../changes/Checkpoint";
import { Dialog } from "../design/Dialog";
import { Loaded, Loading, More } from "../design/feedback";
import { CopyButton } from "../design/forms";
import { Tabs } from "../design/layout";
import { InWorkspace, nameOf } from "../files/place";
import { count } from "../i18n/format";
import { messages } from "../i18n/messages";
import { words } from "../i18n/vocabulary";
import { useAddress } from "../shell/address";
import { usePages, useSnapshot } from "../wire/readings";
import type { Locator, OperationId } from "../wire/schema";
import { parseObject } from "./changes";
import { JsonTree } from "./JsonTree";
import { Pictures } from "./Media";
import { assetUrl } from "./mentions";

const t = messages({
  prompt: ["What went to the model", "发送给模型的内容"],
  result: ["What the call gave", "调用的结果"],
  original: ["The full original", "完整原文"],
  content: ["Stored content", "存储的内容"],
  checkpoint: ["What changed", "更改的内容"],
  tree: ["Structured", "结构化"],
  raw: ["Exact bytes", "原始字节"],
  bytes: (n: string) => [`${n} bytes`, `${n} 字节`],
});

const kinds = ["prompt", "result", "original", "content", "checkpoint", "preview"] as const;

const Preview = lazy(async () => ({ default: (await import("../files/Preview")).Preview }));

/** Opens a prompt, stored content, a checkpoint or a file over the present page, at an address of its own. */
export function InspectLink({
  kind,
  id,
  children,
}: {
  kind: (typeof kinds)[number];
  id: string;
  children: ReactNode;
}): ReactNode {
  return <Link href={useAddress().with({ [kind]: id })}>{children}</Link>;
}

export function Inspector(): ReactNode {
  const address = useAddress();
  const kind = kinds.find((name) => address.get(name));
  const id = kind && address.get(kind);
  const of = address.get("of") ?? undefined;
  const whose = of?.startsWith("run_") ? { run: of } : { agent: of };
  return (
    id && (
      <Dialog
        key={id}
        wide
        title={kind === "preview" ? nameOf(id) : t[kind]}
        onClose={() => address.replace({ [kind]: null, raw: null, of: null })}
      >
        {kind === "preview" ? (
          <InWorkspace value={whose}>
            <Suspense fallback={<Loading />}>
              <Preview whose={whose} path={id} />
            </Suspense>
          </InWorkspace>
        ) : kind === "prompt" ? (
          <Prompt operation={id} />
        ) : kind === "checkpoint" ? (
          <CheckpointView oid={id} />
        ) : (
          <Content locator={id} ofTool={kind === "result"} />
        )}
      </Dialog>
    )
  );
}

function Prompt({ operation }: { operation: OperationId }): ReactNode {
  const address = useAddress();
  const raw = address.get("raw") !== null;
  return (
    <Loaded reading={useSnapshot({ prompt: { operation } })}>
      {({ endpoint, body }) => {
        const tree = !raw && parseObject(body);
        return (
          <>
            <div className="row">
              <span className="muted small grow">
                {[endpoint.model, endpoint.api, endpoint.url, t.bytes(count(new Blob([body]).size))]
                  .filter(Boolean)
                  .join(" · ")}
              </span>
              <CopyButton text={body} />
            </div>
            <Tabs
              tabs={[
                { label: t.tree, href: address.with({ raw: null }), current: !raw },
                { label: t.raw, href: address.with({ raw: "1" }), current: raw },
              ]}
            />
            {tree ? <JsonTree value={tree} /> : <pre className="text">{body}</pre>}
          </>
        );
      }}
    </Loaded>
  );
}

function Content({ locator, ofTool }: { locator: Locator; ofTool: boolean }): ReactNode {
  const pages = usePages(
    (offset) => ({ content: { locator, offset } }),
    (page) => page.next,
    "snapshot",
  );
  return (
    <Loaded reading={pages}>
      {(parts) => {
        const text = parts.map((part) => part.text).join("");
        return (
          <>
            <div className="row">
              <span className="muted small grow">{t.bytes(count(parts[0]?.bytes))}</span>
              {!pages.hasNextPage && <CopyButton text={text} />}
              <a className="button quiet" href={assetUrl(locator)} download="content.txt">
                <Download />
                {words.download}
              </a>
            </div>
            {ofTool && <Pictures text={text} />}
            <pre className="text">{text}</pre>
            <More pages={pages} />
          </>
        );
      }}
    </Loaded>
  );
}
