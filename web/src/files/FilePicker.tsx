import { useEffect, useEffectEvent, useRef, type ComponentProps, type ReactNode } from "react";

/** A button that picks files. While it is shown, files can be dropped on the page too. */
export function FilePicker({
  onFiles,
  ...button
}: { onFiles(files: File[]): void } & ComponentProps<"button">): ReactNode {
  const input = useRef<HTMLInputElement>(null);
  useDrop(onFiles);
  return (
    <>
      <button type="button" {...button} onClick={() => input.current?.click()} />
      <input
        ref={input}
        type="file"
        multiple
        hidden
        onChange={({ target }) => {
          onFiles([...(target.files ?? [])]);
          target.value = "";
        }}
      />
    </>
  );
}

/** Takes the files that are dropped anywhere on the page, which they would otherwise replace. */
function useDrop(take: (files: File[]) => void): void {
  const dragged = useEffectEvent((event: DragEvent) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    if (event.type === "drop") take([...event.dataTransfer.files]);
  });
  useEffect(() => {
    const shown = new AbortController();
    for (const type of ["dragover", "drop"] as const)
      addEventListener(type, (event) => dragged(event), { signal: shown.signal });
    return () => shown.abort();
  }, []);
}
