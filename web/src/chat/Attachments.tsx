import { File as FileIcon, X } from "lucide-react";
import type { ReactNode } from "react";
import { StoredAudio } from "../content/Media";
import { IconButton } from "../design/buttons";
import { Callout } from "../design/feedback";
import { size } from "../i18n/format";
import { messages } from "../i18n/messages";
import { titles } from "../i18n/titles";
import { useReading } from "../wire/readings";
import type { Unsent } from "./unsent";

const t = messages({
  remove: (name: string) => [`Remove ${name}`, `移除 ${name}`],
  recording: ["Send without the recording", "不附带录音"],
  blind: (model: string) => [`${model} is not set to see images.`, `${model} 未设置为可以识别图片。`],
});

/** What goes with the text of a message that is being written for `model`. */
export function Attachments({
  unsent: { files, sources },
  model,
  onChange,
}: {
  unsent: Unsent;
  model?: string | null;
  onChange(left: Partial<Unsent>): void;
}): ReactNode {
  const blind = useReading("models").data?.models.find((it) => it.name === model && !it.endpoint.vision);
  if (files.length + sources.length === 0) return null;
  return (
    <>
      {blind && files.some(({ image }) => image) && (
        <Callout tone="warn" link={["/models", titles.models]}>
          {t.blind(blind.name)}
        </Callout>
      )}
      <div className="row wrap">
        {files.map(({ file: { name, size: bytes }, image }, index) => (
          <div key={index} className="thumbnail">
            {image ? (
              <img className="card" src={image} alt={name} title={name} />
            ) : (
              <div className="row card">
                <FileIcon />
                <span className="clip">{name}</span>
                <span className="muted small nowrap">{size(bytes)}</span>
              </div>
            )}
            <IconButton
              className=""
              icon={X}
              label={t.remove(name)}
              onClick={() => onChange({ files: files.toSpliced(index, 1) })}
            />
          </div>
        ))}
        {sources.map((locator, index) => (
          <div key={locator} className="row">
            <StoredAudio locator={locator} />
            <IconButton
              icon={X}
              label={t.recording}
              onClick={() => onChange({ sources: sources.toSpliced(index, 1) })}
            />
          </div>
        ))}
      </div>
    </>
  );
}
