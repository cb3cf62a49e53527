import { t } from "@lingui/core/macro";
import { RotateCw } from "lucide-react";
import { useShallow } from "zustand/shallow";
import { isHeldByBudget, runActivities, waitsToRetry } from "../board/activity";
import { MemberName } from "../board/Member";
import { ActivityText } from "../board/marks";
import { write } from "../sync/api";
import { useReplica } from "../sync/store";
import type { Issue, Run } from "../sync/types";
import { toastProblem } from "../ui/Toasts";
import { RaiseLimit } from "./RaiseLimit";

/** What a run does or why it waits, with the means to end the wait. */
export function OpenRun({ issue, run, named }: { issue: Issue; run: Run; named: boolean }) {
  const activity = useReplica(useShallow((replica) => runActivities(replica).get(run.id)));
  if (!activity) return null;
  return (
    <div className="open-run">
      {named && <MemberName name={run.agent} />}
      <ActivityText {...activity} />
      {waitsToRetry(run) && (
        <button
          type="button"
          className="button"
          data-command="try-now"
          onClick={() => wake(issue, run).catch(toastProblem)}
        >
          <RotateCw /> {t`Try now`}
        </button>
      )}
      {isHeldByBudget(run) && <RaiseLimit key={run.reason} run={run} />}
    </div>
  );
}

/** Assigning an agent that was only mentioned would take the issue from its assignee. */
export function wake({ key, assignee }: Issue, { agent }: Run) {
  return agent === assignee
    ? write("assign_issue", { key, assignee })
    : write("add_comment", { issue: key, body: `@${agent} Try again now.` });
}
