import { useState, type ReactNode } from "react";
import { base64In, dataUrl } from "../content/dataUrl";
import { Check, Choice, TextField } from "../design/fields";
import { CommandForm } from "../design/forms";
import { messages } from "../i18n/messages";
import { words } from "../i18n/vocabulary";
import { variant } from "../wire/host";
import type { Material } from "../wire/schema";
import { OwnerField, ToldField } from "./audiences";

/** In base64, this fits a frame of the wire. */
const MAX_UPLOAD_MIB = 5;

const t = messages({
  submit: ["Add and read", "添加并读取"],
  file: ["File", "文件"],
  media: [
    "Plain text, Markdown, HTML, PDF, DOCX, XLSX, PPTX or OpenDocument.",
    "支持纯文本、Markdown、HTML、PDF、DOCX、XLSX、PPTX 和 OpenDocument。",
  ],
  follow: ["Keep this folder in step", "让此文件夹保持同步"],
  heavy: [
    `An upload may hold ${MAX_UPLOAD_MIB} MiB. Put this file on the host's machine, and add its path.`,
    `上传的文件最大 ${MAX_UPLOAD_MIB} MiB。请把它放到宿主机器上，再添加其路径。`,
  ],
  unread: ["The browser has not read this file. Choose it again.", "浏览器尚未读到此文件，请重新选择。"],
  replace: [
    "Replace an upload of this name, instead of keeping both",
    "替换同名的上传文件，而不是两份都保留",
  ],
});

const sources = messages({
  upload: ["A file from this device", "此设备上的文件"],
  path: ["A file or a folder where Abide runs", "Abide 所在机器上的文件或文件夹"],
  page: ["A web page", "网页"],
});

/** With `agent`, the material is that agent's. */
export function MaterialForm({ agent, onDone }: { agent?: string; onDone(made: Material): void }): ReactNode {
  const [kind, setKind] = useState("upload");
  const [upload, setUpload] = useState<{ source: string; upload: string }>();

  async function take(input: HTMLInputElement): Promise<void> {
    const file = input.files?.[0];
    if (!file) return;
    if (file.size > MAX_UPLOAD_MIB << 20) input.setCustomValidity(t.heavy);
    else {
      input.setCustomValidity(t.unread);
      const url = await dataUrl(file).catch(() => undefined);
      if (input.files?.[0] !== file) return;
      if (url) {
        setUpload({ source: file.name, upload: base64In(url) });
        input.setCustomValidity("");
      }
    }
    input.reportValidity();
  }

  return (
    <CommandForm
      submit={t.submit}
      onDone={(answer) => onDone(variant(answer, "material")!)}
      command={(entries) => ({
        add_material: {
          source: entries.text("source"),
          follow: entries.ticked("follow"),
          replace: entries.ticked("replace"),
          audience: entries.text("audience"),
          agent: agent ?? entries.optional("agent"),
          ...(kind === "upload" && upload),
        },
      })}
    >
      <Choice label={words.kind} choices={sources} value={kind} onChange={setKind} />
      {kind === "upload" ? (
        <TextField
          key={kind}
          label={t.file}
          hint={t.media}
          type="file"
          onChange={({ target }) => take(target as HTMLInputElement)}
        />
      ) : (
        <TextField
          key={kind}
          label={kind === "page" ? words.address : words.hostPath}
          hint={t.media}
          name="source"
          type={kind === "page" ? "url" : "text"}
        />
      )}
      {kind === "path" && <Check label={t.follow} name="follow" />}
      {kind === "upload" && <Check label={t.replace} name="replace" />}
      <div className="columns narrow">
        <ToldField />
        {!agent && <OwnerField />}
      </div>
    </CommandForm>
  );
}
