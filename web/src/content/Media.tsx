import { Mic } from "lucide-react";
import { useState, type ReactNode } from "react";
import { Aside } from "../design/lists";
import { FileCard } from "../files/FileLink";
import { messages } from "../i18n/messages";
import { words } from "../i18n/vocabulary";
import type { Locator } from "../wire/schema";
import { Markdown } from "./Markdown";
import { assetUrl, attachedIn, mentioned, parted, without } from "./mentions";

const t = messages({
  missing: ["No such image is stored:", "没有存储这张图片："],
  given: ["What came with it", "随附的内容"],
  recording: ["Recording", "录音"],
});

export function StoredImage({ locator }: { locator: Locator }): ReactNode {
  const [failed, setFailed] = useState(false);
  return failed ? (
    <span className="muted small">
      {t.missing} <code>{locator}</code>
    </span>
  ) : (
    <a className="picture" href={assetUrl(locator)} target="_blank" rel="noreferrer">
      <img src={assetUrl(locator)} alt={words.image} loading="lazy" onError={() => setFailed(true)} />
    </a>
  );
}

export function StoredAudio({ locator }: { locator: Locator }): ReactNode {
  return <audio controls preload="none" src={assetUrl(locator)} aria-label={t.recording} />;
}

/** The stored images that a person's message or a tool's result names. Never for what a model wrote. */
export function Pictures({ text }: { text: string }): ReactNode {
  const images = mentioned(text, "image");
  return (
    images.length > 0 && (
      <div className="row wrap">
        {images.map((locator) => (
          <StoredImage key={locator} locator={locator} />
        ))}
      </div>
    )
  );
}

/** A person's message, with its files, its images and the recordings that it is a transcript of. */
export function Said({ text, markdown }: { text: string; markdown?: boolean }): ReactNode {
  const sources = mentioned(text, "transcript of");
  const [typed, rest] = parted(text);
  const [files, given] = [attachedIn(rest), without(rest, "image", "transcript of")];
  return (
    <div className="stack tight">
      {sources.length > 0 && (
        <span className="row muted small">
          <Mic />
          {words.transcript}
        </span>
      )}
      {typed && (markdown ? <Markdown text={typed} /> : <p className="prose">{typed}</p>)}
      {sources.map((locator) => (
        <StoredAudio key={locator} locator={locator} />
      ))}
      <Pictures text={text} />
      {files.map((path) => (
        <FileCard key={path} path={path} bare />
      ))}
      {given.split("\n").filter(Boolean).length > files.length && (
        <Aside className="aside" title={t.given}>
          <pre>{given.trim()}</pre>
        </Aside>
      )}
    </div>
  );
}
