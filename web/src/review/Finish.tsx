import { t } from "@lingui/core/macro";
import { Check } from "lucide-react";
import { changeIssue } from "../board/changeIssue";
import { useReplica } from "../sync/store";
import type { Issue } from "../sync/types";
import { allProjects } from "../sync/views";
import { Command } from "../ui/Copy";

/** What is left to do for an issue in review. */
export function Finish({ issue }: { issue: Issue }) {
  const { branch, changes } = issue;
  const project = useReplica(allProjects).find(({ key }) => key === issue.project);
  // For a clone URL, the branch is pushed there.
  const inFolder = /^([/\\]|[A-Za-z]:[/\\])/.test(project?.location ?? "");
  const canMerge = branch && changes && !changes.builds_on_uncommitted.length;
  return (
    <div className="finish">
      <span className={canMerge ? "muted wide-only" : "muted"}>
        {canMerge ? t`To take the changes:` : t`To ask for more, write a comment.`}
      </span>
      {canMerge && (
        <Command text={inFolder ? `git merge ${branch}` : `git pull --no-rebase origin ${branch}`} />
      )}
      <button
        type="button"
        className="button at-end"
        data-command="finish"
        onClick={() => changeIssue(issue, { status: "done" })}
      >
        <Check /> {t`Mark as done`}
      </button>
    </div>
  );
}
