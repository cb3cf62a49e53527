import { read } from "../sync/api";
import { useReplica, useSession } from "../sync/store";
import type { Status } from "../sync/types";
import { searcher } from "./searcher";
import { marked, type Part } from "./snippets";
import { wantedBy } from "./terms";

const SHOWN = 12;

export type Found = { key: string; status: Status; title: Part[]; snippet: Part[]; author?: string };

/** A large board takes seconds to load and index. Meanwhile the hub answers, if it can be reached. */
export function find(query: string): Promise<Found[]> {
  if (useSession.getState().complete && !searcher().isBehind) return inReplica(query);
  return inHub(query).catch(() => inReplica(query));
}

async function inReplica(query: string): Promise<Found[]> {
  const hits = await searcher().search(query, SHOWN);
  const { issues, comments } = useReplica.getState();
  return hits.flatMap(({ issue: id, comment, title, snippet }) => {
    const issue = issues.get(id);
    const author = comment && comments.get(comment)?.author;
    return issue ? { key: issue.key, status: issue.status, title, snippet, author } : [];
  });
}

async function inHub(query: string): Promise<Found[]> {
  const found = await read("search_issues", { query, limit: SHOWN });
  return found.map(({ key, status, title, snippet }) => ({
    key,
    status,
    title: marked(title, wantedBy(query)),
    snippet,
  }));
}
