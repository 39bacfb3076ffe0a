import katex from "katex";
import "katex/dist/katex.min.css";
import { useLayoutEffect, useRef, type ReactNode } from "react";

export default function Formula({ tex, block }: { tex: string; block: boolean }): ReactNode {
  const place = useRef<HTMLSpanElement>(null);
  useLayoutEffect(() => {
    // Untrusted, it makes no link and loads no picture.
    katex.render(tex, place.current!, {
      displayMode: block,
      throwOnError: false,
      errorColor: "inherit",
      strict: false,
      trust: false,
      maxSize: 20,
    });
  }, [tex, block]);
  return <span ref={place} className={block ? "formula" : undefined} tabIndex={block ? 0 : undefined} />;
}
