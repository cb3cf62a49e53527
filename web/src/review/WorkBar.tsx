import { plural, t } from "@lingui/core/macro";
import { Trans } from "@lingui/react/macro";
import { GitBranch, RotateCw, Square, TriangleAlert } from "lucide-react";
import { isHeldByBudget, isOpen, openRequests } from "../board/activity";
import { crew } from "../board/crew";
import { ActivityLine } from "../board/marks";
import { write } from "../sync/api";
import { useReplica } from "../sync/store";
import type { Issue, Run } from "../sync/types";
import { CopyButton } from "../ui/Copy";
import { Banner } from "../ui/messages";
import { toastProblem } from "../ui/Toasts";
import { Finish } from "./Finish";
import { OpenRun } from "./OpenRun";

const FILES_NAMED = 5;

/** The issue's branch, what is happening to it, and the buttons that stop or restart that. */
export function WorkBar({ issue, runs }: { issue: Issue; runs: Run[] }) {
  const { key, branch, changes } = issue;
  const assignee = useReplica((replica) => crew(replica).get(issue.assignee ?? ""));
  const open = runs.filter(isOpen);
  // A request has its own place on the page, and one budget can hold several runs.
  const explained = open.filter(
    (run) =>
      !openRequests(run).length &&
      (!isHeldByBudget(run) || run === open.find(({ reason }) => reason === run.reason)),
  );
  const unfinished = !open.length && runs.at(-1)?.state !== "succeeded";
  const uncommitted = changes?.builds_on_uncommitted ?? [];
  const [named, others] = [uncommitted.slice(0, FILES_NAMED).join(", "), uncommitted.length - FILES_NAMED];
  const files = others > 0 ? `${named} ${t`and ${others} more`}` : named;
  return (
    <>
      <div className="work-bar">
        <p className="branch">
          <GitBranch />
          {branch && changes ? (
            <>
              <code>{branch}</code>
              <CopyButton text={branch} />
              <small>{plural(changes.commits, { one: "# commit", other: "# commits" })}</small>
            </>
          ) : (
            <span className="muted">{t`No branch yet`}</span>
          )}
        </p>
        {open.length > 0 && (
          <button
            type="button"
            className="button"
            data-command="stop"
            disabled={open.every((run) => run.stopping)}
            onClick={() => write("cancel_runs", { key }).catch(toastProblem)}
          >
            <Square /> {t`Stop`}
          </button>
        )}
        {unfinished && assignee?.kind === "agent" && (
          <button
            type="button"
            className="button"
            data-command="try-again"
            onClick={() => write("assign_issue", { key, assignee: assignee.name }).catch(toastProblem)}
          >
            <RotateCw /> {t`Try again`}
          </button>
        )}
        {explained.map((run) => (
          <OpenRun key={run.id} issue={issue} run={run} named={explained.length > 1} />
        ))}
        {!open.length && issue.status === "in_review" && <Finish issue={issue} />}
        {!open.length && <ActivityLine issue={issue} />}
      </div>
      {uncommitted.length > 0 && (
        <Banner icon={TriangleAlert} tone="warning">
          <Trans>
            <strong>This branch builds on work that you have not committed,</strong> in {files}. The branch
            holds that work too, so do not merge or push it yet. Commit yours, then comment here: that moves
            the branch onto your commit. The diff shows only the agent's part.
          </Trans>
        </Banner>
      )}
    </>
  );
}
