import { memo, useEffect } from "react";
import stripAnsi from "strip-ansi";
import { create } from "zustand";

const useRenderer = create<{ render?: (source: string) => string }>(() => ({}));

function loadRenderer() {
  import("./renderMarkdown").then(
    ({ renderMarkdown }) => useRenderer.setState({ render: renderMarkdown }),
    (error) => console.warn("Markdown is shown as plain text.", error),
  );
}

/** Shows the source as plain text until the renderer has loaded, and for good if it cannot. */
export const Markdown = memo(function Markdown({ source }: { source: string }) {
  const { render } = useRenderer();
  useEffect(() => {
    if (!render) loadRenderer();
  }, [render]);
  const text = stripAnsi(source);
  if (!render) return <div className="markdown plain">{text}</div>;
  // biome-ignore lint/security/noDangerouslySetInnerHtml: the renderer escapes all of its source
  return <div className="markdown" dangerouslySetInnerHTML={{ __html: render(text) }} />;
});
