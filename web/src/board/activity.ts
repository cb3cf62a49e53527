import { t } from "@lingui/core/macro";
import { groups } from "../sync/indexes";
import { view } from "../sync/replica";
import type { Request, Run } from "../sync/types";
import { onlineRunners } from "../sync/views";
import { formatMoment } from "../ui/format";

/** The most pressing first. */
const STATES = ["asking", "running", "queued", "blocked"] as const;
const PAUSES = {
  budget: (agent: string) => t`${agent} is pausing, as a budget is used up`,
  slice: (agent: string) => t`${agent} is pausing, so that waiting runs get a turn`,
  opened: (agent: string) => t`${agent} is pausing, so that a person can have the session`,
};
const LACKS = { memory: t`free memory`, "disk space": t`free disk space` };

export type Activity = { state: (typeof STATES)[number]; text: string };

export function isOpen(run: Run): boolean {
  return run.state === "queued" || run.state === "running" || run.state === "waiting";
}

export function isHeldByBudget(run: Run): boolean {
  return run.state === "waiting" && run.failure === "budget";
}

export function waitsToRetry(run: Run): boolean {
  return Boolean(run.due_at) && !isHeldByBudget(run);
}

export function openRequests(run: Run): Request[] {
  const canUseAnswer = (run.state === "running" || run.state === "waiting") && !run.stopping;
  return canUseAnswer ? run.requests.filter((request) => request.allowed === null) : [];
}

const runsIfOpen = groups("runs", (run) => (isOpen(run) ? ["open"] : []));
export const openRuns = view(["runs"], (replica) => runsIfOpen(replica).get("open") ?? []);

/** By issue key: a request that waits for a person. */
export const requestsByIssue = view(
  ["runs"],
  (replica) =>
    new Map(
      openRuns(replica).flatMap((run) =>
        openRequests(run)
          .slice(0, 1)
          .map((request) => [run.issue, request]),
      ),
    ),
);

/** By run id: what an open run does, or why it does not. Reasons for a place in the queue are not in the feed. */
export const runActivities = view(["runs", "runners"], (replica) => {
  const runs = openRuns(replica);
  const runners = onlineRunners(replica);
  const running = runs.filter((run) => run.state === "running");
  const holders = new Map(running.map((run) => [run.issue, run]));
  const line = runs
    .filter((run) => run.state === "queued" && !run.due_at && !holders.has(run.issue))
    .sort((a, b) => (a.turn_at < b.turn_at ? -1 : 1));
  const places = new Map(line.map((run, place) => [run.id, place]));
  const capacity = runners.reduce((sum, runner) => sum + (runner.room?.agents ?? runner.slots), 0);
  const freeSlots = capacity - running.filter((run) => run.cause !== "opened").length;
  const lack = runners.find((runner) => runner.room)?.room?.lacks;

  function whyQueued(run: Run): string {
    if (!runners.length) return t`Waiting for a runner`;
    const holder = holders.get(run.issue);
    if (holder?.cause === "opened") return t`Waiting for a person to hand the session back`;
    if (holder) return t`Waiting for ${{ agent: holder.agent }} to finish on this issue`;
    if (run.cause === "opened") return t`Opening ${{ agent: run.agent }}'s session for a person`;
    const ahead = places.get(run.id) ?? 0;
    if (ahead < freeSlots) return t`Starting`;
    const what = lack ? LACKS[lack] : t`a free slot`;
    return ahead ? t`Waiting for ${what}, ${ahead} ahead` : t`Waiting for ${what}, next in line`;
  }

  function activityOf(run: Run): Activity {
    if (openRequests(run).length)
      return { state: "asking", text: t`${{ agent: run.agent }} asks for permission` };
    if (run.state === "waiting") return { state: "blocked", text: whyHeld(run) };
    if (run.state === "queued") return { state: "queued", text: run.due_at ? whyHeld(run) : whyQueued(run) };
    return runners.some((runner) => runner.name === run.runner)
      ? { state: "running", text: whatItDoes(run) }
      : { state: "queued", text: t`Waiting for its runner to return` };
  }

  return new Map(runs.map((run) => [run.id, activityOf(run)]));
});

/** By issue key: the most pressing activity of its runs. */
export const activities = view(["runs", "runners"], (replica) => {
  const byIssue = new Map<string, Activity>();
  const rank = ({ state }: Activity) => STATES.indexOf(state);
  for (const run of openRuns(replica)) {
    const activity = runActivities(replica).get(run.id);
    const other = byIssue.get(run.issue);
    if (activity && (!other || rank(activity) < rank(other))) byIssue.set(run.issue, activity);
  }
  return byIssue;
});

function whatItDoes({ agent, cause, stopping, pausing }: Run): string {
  if (stopping) return t`${agent} is stopping`;
  if (pausing) return PAUSES[pausing](agent);
  return cause === "opened" ? t`A person has ${agent}'s session` : t`${agent} is working`;
}

/** The time comes first, as a card has room for only the start. */
function whyHeld({ agent, question, reason, due_at }: Run): string {
  if (question) return t`${agent} asks: ${question}`;
  const when = due_at && formatMoment(due_at);
  return `${when ? `${t`Tries again ${when}.`} ` : ""}${reason ?? ""}`;
}
