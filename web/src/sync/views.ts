import { groups, oldestFirst, unique } from "./indexes";
import { type Replica, view } from "./replica";
import type { Issue, Priority, Status } from "./types";

const RANKS: Record<Priority, number> = { urgent: 0, high: 1, medium: 2, low: 3, none: 4 };

export const allProjects = view(["projects"], ({ projects }) => [...projects.values()]);

export const issuesByKey = unique("issues", (issue) => issue.key);

export const issuesByParent = groups("issues", ({ parent }) => (parent ? [parent] : []));

/** By priority, then newest first. */
export function boardOrder(a: Issue, b: Issue): number {
  return RANKS[a.priority] - RANKS[b.priority] || oldestFirst(b, a);
}

export const issuesByStatus = groups("issues", (issue) => [issue.status], boardOrder);

const issuesByProjectAndStatus = groups(
  "issues",
  (issue) => [`${issue.project} ${issue.status}`],
  boardOrder,
);

/** Undefined if it is empty. */
export function columnOf(replica: Replica, status: Status, project: string | null): Issue[] | undefined {
  return project
    ? issuesByProjectAndStatus(replica).get(`${project} ${status}`)
    : issuesByStatus(replica).get(status);
}

const issuesByLabel = groups("issues", (issue) => issue.labels);

export const allLabels = view(["issues"], (replica) => [...issuesByLabel(replica).keys()].sort());

export const commentsByIssue = groups(
  "comments",
  (comment) => [comment.issue],
  (a, b) => a.number - b.number || oldestFirst(a, b),
);

export const runsByIssue = groups("runs", (run) => [run.issue]);

export const onlineRunners = view(["runners"], ({ runners }) =>
  [...runners.values()].filter((runner) => runner.online),
);
