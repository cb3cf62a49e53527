import "./search.css";
import { navigate } from "wouter/use-browser-location";
import { StatusIcon } from "../board/vocabulary";
import type { Result } from "../commands/registry";
import { useReplica } from "../sync/store";
import { searcher } from "./searcher";
import type { Part } from "./snippets";

const SHOWN = 12;

export { searcher };

export async function findIssues(typed: string): Promise<Result[]> {
  const hits = await searcher().search(typed, SHOWN);
  const { issues, comments } = useReplica.getState();
  return hits.flatMap((hit) => {
    const issue = issues.get(hit.issue);
    if (!issue) return [];
    const author = hit.comment && comments.get(hit.comment)?.author;
    return {
      value: issue.id,
      label: issue.title,
      icon: <StatusIcon status={issue.status} />,
      content: (
        <span className="search-hit">
          <span className="clipped">
            <Marked parts={hit.title} />
          </span>
          <span className="key">{issue.key}</span>
          {hit.snippet.length > 0 && (
            <small className="clipped">
              {author && <b>{author}: </b>}
              <Marked parts={hit.snippet} />
            </small>
          )}
        </span>
      ),
      run: () => navigate(`/issues/${issue.key}`),
    };
  });
}

function Marked({ parts }: { parts: Part[] }) {
  // biome-ignore lint/suspicious/noArrayIndexKey: the parts of a line have no identity but their place
  return parts.map(({ text, matches }, index) => (matches ? <mark key={index}>{text}</mark> : text));
}
