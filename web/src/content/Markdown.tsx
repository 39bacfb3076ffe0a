import type { Element } from "hast";
import { lazy, memo, Suspense, type ReactNode } from "react";
import ReactMarkdown, { type Components, type Options } from "react-markdown";
import remarkGfm from "remark-gfm";
import remarkMath from "remark-math";
import { Boundary } from "../design/feedback";
import { FileCard, FileLink } from "../files/FileLink";
import { pathIn } from "../files/place";
import { messages } from "../i18n/messages";
import { CodeBlock } from "./CodeBlock";
import { safeLink } from "./inert";
import { withDoubleDollars } from "./maths";
import "./content.css";

const t = messages({ image: ["image", "图片"] });

/** Parsing is slow on very long or deeply nested input, which is shown as it was written. */
const MAX_LENGTH = 50_000;
const plugins: Options["remarkPlugins"] = [remarkGfm, [remarkMath, { singleDollarTextMath: false }]];

const Formula = lazy(() => import("./Formula"));

function Maths({ tex, block }: { tex: string; block: boolean }): ReactNode {
  return (
    <Suspense fallback={<code>{tex}</code>}>
      <Formula tex={tex} block={block} />
    </Suspense>
  );
}

/** It leads to the web, or to a file of the workspace, or nowhere. */
function Anchor({ href = "", children }: { href?: string; children?: ReactNode }): ReactNode {
  const path = pathIn(href);
  if (path) return <FileLink path={path}>{children}</FileLink>;
  return safeLink(href) ? (
    <a href={href} title={href} target="_blank" rel="noopener noreferrer">
      {children}
    </a>
  ) : (
    children
  );
}

function codeIn({ children, properties }: Element): { code: string; language?: string } {
  const code = children.map((child) => ("value" in child ? child.value : "")).join("");
  return {
    code: code.replace(/\n$/, ""),
    language: /language-([^\s,]+)/.exec(String(properties.className))?.[1],
  };
}

const components: Components = {
  a: Anchor,
  // An image from the web becomes a link: loading it would tell its server what the model put in the address.
  img({ src = "", alt }) {
    const path = pathIn(src);
    return path ? (
      <FileCard path={path} />
    ) : (
      <Anchor href={src}>{`[${t.image}${alt ? `: ${alt}` : ""}]`}</Anchor>
    );
  },
  pre({ node }) {
    const { code, language } = codeIn(node!.children[0] as Element);
    return language === "math" ? <Maths tex={code} block /> : <CodeBlock code={code} language={language} />;
  },
  code({ node, children }) {
    const { code, language } = codeIn(node!);
    return language === "math" ? <Maths tex={code} block={false} /> : <code>{children}</code>;
  },
  table: ({ children }) => <table tabIndex={0}>{children}</table>,
  input: ({ checked }) => (checked ? "☑" : "☐"),
};

export const Markdown = memo(function Markdown({ text }: { text: string }): ReactNode {
  const plain = <p className="prose">{text}</p>;
  return (
    <div className="markdown">
      {text.length > MAX_LENGTH ? (
        plain
      ) : (
        <Boundary fallback={() => plain}>
          <ReactMarkdown remarkPlugins={plugins} components={components} urlTransform={(url) => url}>
            {withDoubleDollars(text)}
          </ReactMarkdown>
        </Boundary>
      )}
    </div>
  );
});
