import { useMutation } from "@tanstack/react-query";
import { Download } from "lucide-react";
import type { ReactNode } from "react";
import { Dialog } from "../design/Dialog";
import { Problem, Spinner } from "../design/feedback";
import { words } from "../i18n/vocabulary";
import { ask } from "../wire/host";
import type { ExportFormat, UsageKind } from "../wire/schema";

const formats: Record<ExportFormat, string> = { csv: "CSV", jsonl: "JSON Lines" };

async function download(what: UsageKind, format: ExportFormat): Promise<void> {
  const parts: string[] = [];
  let after: number | null | undefined;
  do {
    const part = await ask({ usage_export: { what, format, after } });
    parts.push(part.body);
    after = part.next;
  } while (after != null);
  const href = URL.createObjectURL(new Blob(parts));
  Object.assign(document.createElement("a"), { href, download: `abide-${what}.${format}` }).click();
  URL.revokeObjectURL(href);
}

/** Saves every use, however many answers that takes. */
export function ExportButton({ what, format }: { what: UsageKind; format: ExportFormat }): ReactNode {
  const saving = useMutation({ mutationFn: () => download(what, format) });
  return (
    <>
      <button disabled={saving.isPending} title={words.download} onClick={() => saving.mutate()}>
        {saving.isPending ? <Spinner /> : <Download />}
        {formats[format]}
      </button>
      {saving.error && (
        <Dialog title={words.notDone} onClose={saving.reset}>
          <Problem error={saving.error} />
        </Dialog>
      )}
    </>
  );
}
