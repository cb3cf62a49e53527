import { t } from "@lingui/core/macro";
import { isHeldByBudget, isOpen, openRequests } from "../board/activity";
import type { Run } from "../sync/types";

/** What a comment does, given the agents that it is for and the runs. */
export function commentEffect(agents: string[], runs: Run[]): string {
  if (!agents.length) return t`Wakes no agent. Mention one with @name.`;
  return agents.map((agent) => effectOn(agent, runs)).join(" ");
}

function effectOn(agent: string, runs: Run[]): string {
  const own = runs.find(
    (run) => run.agent === agent && isOpen(run) && !run.stopping && run.cause !== "opened",
  );
  if (own && openRequests(own).length) {
    return own.state === "running"
      ? t`Reaches ${agent} after you allow or deny its request.`
      : t`Wakes ${agent}, and drops its open request.`;
  }
  if (own?.blockers.length) return t`Reaches ${agent} when the blockers are done, or now if you mention it.`;
  if (own && isHeldByBudget(own)) return t`Reaches ${agent} once its budget lets it go on.`;
  if (own?.state === "running" && !own.pausing) {
    return t`Reaches ${agent} now if its CLI can take it, or else at its next turn.`;
  }
  const inLine = (own?.state === "queued" && !own.due_at) || runs.some((run) => run.state === "running");
  return inLine ? t`Reaches ${agent} when it next starts.` : t`Wakes ${agent}.`;
}
