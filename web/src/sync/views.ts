import { view } from "./replica";

export const allProjects = view(["projects"], ({ projects }) => [...projects.values()]);

export const issuesByKey = view(
  ["issues"],
  ({ issues }) => new Map([...issues.values()].map((issue) => [issue.key, issue])),
);

export const issuesByParent = view(["issues"], ({ issues }) =>
  Map.groupBy(issues.values(), (issue) => issue.parent),
);

export const allLabels = view(["issues"], ({ issues }) =>
  [...new Set([...issues.values()].flatMap((issue) => issue.labels))].sort(),
);

export const commentsByIssue = view(["comments"], ({ comments }) =>
  Map.groupBy(comments.values(), (comment) => comment.issue),
);

export const runsByIssue = view(["runs"], ({ runs }) => Map.groupBy(runs.values(), (run) => run.issue));

export const onlineRunners = view(["runners"], ({ runners }) =>
  [...runners.values()].filter((runner) => runner.online),
);
