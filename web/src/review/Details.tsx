import { t } from "@lingui/core/macro";
import { Link } from "wouter";
import { changeIssue } from "../board/changeIssue";
import { AssigneePicker, LabelsPicker, PriorityPicker, StatusPicker } from "../board/pickers";
import { StatusIcon } from "../board/vocabulary";
import { useReplica } from "../sync/store";
import type { Issue } from "../sync/types";
import { issuesByKey, issuesByParent } from "../sync/views";
import { Markdown } from "../ui/Markdown";
import { Editable } from "./Editable";

export function Details({ issue }: { issue: Issue }) {
  const { key } = issue;
  const parent = useReplica((replica) => issuesByKey(replica).get(issue.parent ?? ""));
  const subIssues = useReplica((replica) => issuesByParent(replica).get(key));
  return (
    <div className="details">
      <Editable field="title" oneLine issue={issue}>
        <h1 className="title">{issue.title}</h1>
      </Editable>
      <div className="chips">
        <StatusPicker value={issue.status} onChange={(status) => changeIssue(issue, { status })} />
        <AssigneePicker value={issue.assignee} onChange={(assignee) => changeIssue(issue, { assignee })} />
        <PriorityPicker value={issue.priority} onChange={(priority) => changeIssue(issue, { priority })} />
        <LabelsPicker value={issue.labels} onChange={(labels) => changeIssue(issue, { labels })} />
      </div>
      <Editable field="body" issue={issue}>
        {issue.body ? <Markdown source={issue.body} /> : <p className="muted">{t`No description.`}</p>}
      </Editable>
      {parent && <Related title={t`Part of`} issues={[parent]} />}
      {subIssues && <Related title={t`Sub-issues`} issues={subIssues} />}
    </div>
  );
}

function Related({ title, issues }: { title: string; issues: Issue[] }) {
  return (
    <section className="related" aria-label={title}>
      <h2>{title}</h2>
      {issues.map(({ key, status, title }) => (
        <Link key={key} href={`/issues/${key}`}>
          <StatusIcon status={status} /> <span className="key">{key}</span>{" "}
          <span className="clipped">{title}</span>
        </Link>
      ))}
    </section>
  );
}
