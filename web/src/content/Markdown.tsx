import { memo, type ReactNode } from "react";
import ReactMarkdown, { type Components } from "react-markdown";
import remarkGfm from "remark-gfm";
import { Boundary } from "../design/feedback";
import { messages } from "../i18n/messages";
import { safeLink } from "./inert";
import "./content.css";

const t = messages({ image: ["image", "图片"] });

/** Parsing is slow on very long or deeply nested input, which is shown as it was written. */
const MAX_LENGTH = 50_000;
const plugins = [remarkGfm];

function Outside({ href, children }: { href?: string; children?: ReactNode }): ReactNode {
  return href ? (
    <a href={href} title={href} target="_blank" rel="noopener noreferrer">
      {children}
    </a>
  ) : (
    children
  );
}

// An image becomes a link: loading it would tell its server what the model put in the address.
const components: Components = {
  a: Outside,
  img: ({ src, alt }) => (
    <Outside href={src}>
      [{t.image}
      {alt && `: ${alt}`}]
    </Outside>
  ),
};

export const Markdown = memo(function Markdown({ text }: { text: string }): ReactNode {
  const plain = <p className="prose">{text}</p>;
  return (
    <div className="markdown">
      {text.length > MAX_LENGTH ? (
        plain
      ) : (
        <Boundary fallback={() => plain}>
          <ReactMarkdown remarkPlugins={plugins} components={components} urlTransform={safeLink}>
            {text}
          </ReactMarkdown>
        </Boundary>
      )}
    </div>
  );
});
