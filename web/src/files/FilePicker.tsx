import { Upload } from "lucide-react";
import { useEffect, useEffectEvent, useRef, useState, type ReactNode } from "react";
import { Button, type ButtonProps } from "../design/buttons";
import { CODE, TextField, type TextProps } from "../design/fields";
import { words } from "../i18n/vocabulary";

type Picking = ButtonProps & { accept?: string; multiple?: boolean; onFiles(files: File[]): void };

/** A button that picks files. While one for `multiple` files is shown, they can be dropped on the page too. */
export function FilePicker({ accept, multiple, onFiles, ...button }: Picking): ReactNode {
  const input = useRef<HTMLInputElement>(null);
  const dragged = useEffectEvent((event: DragEvent) => {
    if (!multiple || !event.dataTransfer?.types.includes("Files")) return;
    // They would otherwise replace the page.
    event.preventDefault();
    if (event.type === "drop") onFiles([...event.dataTransfer.files]);
  });
  useEffect(() => {
    const shown = new AbortController();
    for (const type of ["dragover", "drop"] as const)
      addEventListener(type, (event) => dragged(event), { signal: shown.signal });
    return () => shown.abort();
  }, []);
  return (
    <>
      <Button icon={Upload} {...button} onClick={() => input.current?.click()} />
      <input
        ref={input}
        type="file"
        accept={accept}
        multiple={multiple}
        hidden
        onChange={({ target }) => {
          onFiles([...(target.files ?? [])]);
          target.value = "";
        }}
      />
    </>
  );
}

type Reading = { label?: string; accept?: string; onText(text: string, name: string): void };

/** Picks one file, and gives its text. */
export function FileButton({ label = words.chooseFile, accept, onText }: Reading): ReactNode {
  const read = async ([file]: File[]): Promise<void> => file && onText(await file.text(), file.name);
  return (
    <div>
      <FilePicker label={label} accept={accept} onFiles={read} />
    </div>
  );
}

/** The entry `text` of a form, which is typed or taken from a file. */
export function FileField({ accept, ...field }: TextProps): ReactNode {
  const [text, setText] = useState("");
  return (
    <>
      <TextField name="text" rows={10} {...CODE} {...field} value={text} onValue={setText} />
      <FileButton accept={accept} onText={setText} />
    </>
  );
}
