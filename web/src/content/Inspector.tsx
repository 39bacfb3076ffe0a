import type { ReactNode } from "react";
import { Link } from "wouter";
import { CheckpointView } from "../changes/Checkpoint";
import { CopyButton, DownloadButton } from "../design/buttons";
import { LinkedDialog } from "../design/Dialog";
import { later, Loaded } from "../design/feedback";
import { Tabs } from "../design/layout";
import { smallPrint } from "../design/lists";
import { InWorkspace, nameOf } from "../files/place";
import { count } from "../i18n/format";
import { messages } from "../i18n/messages";
import { useAddress } from "../shell/address";
import { cursorOf } from "../wire/host";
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

const Preview = later(() => import("../files/Preview"));

type Inspected = { kind?: (typeof kinds)[number]; id: string; label: string };

/** Opens a prompt, stored content, a checkpoint or a file over the present page, at an address of its own. */
export function InspectLink({ kind = "content", id, label }: Inspected): ReactNode {
  return <Link href={useAddress().with({ [kind]: id })}>{label}</Link>;
}

export function Inspector(): ReactNode {
  const address = useAddress();
  const kind = kinds.find((name) => address.get(name));
  const id = kind && address.get(kind);
  const of = address.get("of") ?? undefined;
  const whose = of?.startsWith("run_") ? { run: of } : { agent: of };
  return (
    id && (
      <LinkedDialog key={id} wide by={[kind, "raw", "of"]} title={kind === "preview" ? nameOf(id) : t[kind]}>
        {kind === "preview" ? (
          <InWorkspace value={whose}>
            <Preview whose={whose} path={id} />
          </InWorkspace>
        ) : kind === "prompt" ? (
          <Prompt operation={id} />
        ) : kind === "checkpoint" ? (
          <CheckpointView oid={id} />
        ) : (
          <Content locator={id} ofTool={kind === "result"} />
        )}
      </LinkedDialog>
    )
  );
}

function Prompt({ operation }: { operation: OperationId }): ReactNode {
  const address = useAddress();
  const raw = address.get("raw") !== null;
  const reading = useSnapshot({ prompt: { operation } });
  if (!reading.data) return <Loaded reading={reading} />;
  const { endpoint, body } = reading.data;
  const tree = !raw && parseObject(body);
  return (
    <>
      {smallPrint(endpoint.model, endpoint.api, endpoint.url, t.bytes(count(new Blob([body]).size)))}
      <div className="row">
        <div className="grow">
          <Tabs
            tabs={[
              { label: t.tree, href: address.with({ raw: null }), current: !raw },
              { label: t.raw, href: address.with({ raw: "1" }), current: raw },
            ]}
          />
        </div>
        <CopyButton text={body} />
      </div>
      {tree ? <JsonTree value={tree} /> : <pre className="text">{body}</pre>}
    </>
  );
}

function Content({ locator, ofTool }: { locator: Locator; ofTool: boolean }): ReactNode {
  const pages = usePages((offset) => ({ content: { locator, offset } }), cursorOf, "snapshot");
  const text = pages.data?.map((part) => part.text).join("") ?? "";
  return (
    <Loaded reading={pages}>
      <div className="row">
        <span className="muted small grow">{t.bytes(count(pages.data?.[0]?.bytes))}</span>
        {!pages.hasNextPage && <CopyButton text={text} />}
        <DownloadButton to={assetUrl(locator)} name="content.txt" look="quiet" />
      </div>
      {ofTool && <Pictures text={text} />}
      <pre className="text">{text}</pre>
    </Loaded>
  );
}
