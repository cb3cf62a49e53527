import { view } from "../sync/replica";
import type { Run } from "../sync/types";
import { onlineRunners } from "../sync/views";

export type Activity = { state: "running" | "queued"; text: string };

export function isOpen(run: Run): boolean {
  return run.state === "queued" || run.state === "running" || run.state === "waiting";
}

/** By issue key: who is at work on it, or what its run waits for. */
export const activities = view(["runs", "runners"], (replica) => {
  const runs = [...replica.runs.values()];
  const running = runs.filter((run) => run.state === "running");
  const busyIssues = new Set(running.map((run) => run.issue));
  const queue = runs
    .filter((run) => run.state === "queued" && !busyIssues.has(run.issue))
    .sort((a, b) => (a.turn_at < b.turn_at ? -1 : 1));
  const runners = onlineRunners(replica);
  const freeSlots = runners.reduce((sum, runner) => sum + runner.slots, 0) - running.length;

  function whyQueued(ahead: number): string {
    if (!runners.length) return "Waiting for a runner";
    if (ahead < freeSlots) return "Starting";
    return `Waiting for a free slot, ${ahead ? `${ahead} ahead` : "next in line"}`;
  }

  const byIssue = new Map<string, Activity>();
  for (const [ahead, run] of queue.entries()) {
    if (!byIssue.has(run.issue)) byIssue.set(run.issue, { state: "queued", text: whyQueued(ahead) });
  }
  for (const run of running) {
    const reachable = runners.some((runner) => runner.name === run.runner);
    const text = `${run.agent} is ${run.stopping ? "stopping" : "working"}`;
    byIssue.set(
      run.issue,
      reachable ? { state: "running", text } : { state: "queued", text: "Waiting for its runner to return" },
    );
  }
  return byIssue;
});
