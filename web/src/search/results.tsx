import "./search.css";
import { navigate } from "wouter/use-browser-location";
import { StatusIcon } from "../board/vocabulary";
import type { Result } from "../commands/registry";
import { find } from "./find";
import type { Part } from "./snippets";

export { searcher } from "./searcher";

export async function findIssues(typed: string): Promise<Result[]> {
  return (await find(typed)).map(({ key, status, title, snippet, author }) => ({
    value: key,
    label: key,
    icon: <StatusIcon status={status} />,
    content: (
      <span className="search-hit">
        <span className="clipped">
          <Marked parts={title} />
        </span>
        <span className="key">{key}</span>
        {snippet.length > 0 && (
          <small className="clipped">
            {author && <b>{author}: </b>}
            <Marked parts={snippet} />
          </small>
        )}
      </span>
    ),
    run: () => navigate(`/issues/${key}`),
  }));
}

function Marked({ parts }: { parts: Part[] }) {
  // biome-ignore lint/suspicious/noArrayIndexKey: the parts of a line have no identity but their place
  return parts.map(({ text, matches }, index) => (matches ? <mark key={index}>{text}</mark> : text));
}
