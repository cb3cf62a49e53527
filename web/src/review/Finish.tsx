import { t } from "@lingui/core/macro";
import { Check } from "lucide-react";
import { changeIssue } from "../board/changeIssue";
import type { Issue } from "../sync/types";
import { Command } from "../ui/Copy";

/** What is left to do for an issue in review. */
export function Finish({ issue }: { issue: Issue }) {
  const { branch, changes } = issue;
  const canMerge = branch && changes && !changes.builds_on_uncommitted.length;
  return (
    <div className="finish">
      <span className="muted">
        {canMerge ? t`To take the changes:` : t`To ask for more, write a comment.`}
      </span>
      {canMerge && <Command text={`git merge ${branch}`} />}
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
