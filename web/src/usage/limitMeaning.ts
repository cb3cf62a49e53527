import { t } from "@lingui/core/macro";
import type { LimitInForce } from "../sync/types";

const MEANINGS: Record<string, string> = {
  "run.tokens": t`Tokens of one run`,
  "run.cost": t`Money billed for one run`,
  "run.time": t`Working time of one run`,
  "issue.tokens": t`Tokens of all runs on an issue`,
  "issue.cost": t`Money billed for an issue`,
  "issue.runs": t`Runs on an issue`,
  "issue.time": t`Working time on an issue`,
  "agent.tokens": t`Tokens of an agent in a day`,
  "agent.cost": t`Money billed for an agent in a day`,
  "agent.runs": t`Runs of an agent in a day`,
  "agent.time": t`Working time of an agent in a day`,
  "workspace.tokens": t`Tokens of all agents in a day`,
  "workspace.cost": t`Money billed for all agents in a day`,
  "workspace.runs": t`Runs of all agents in a day`,
  "workspace.time": t`Working time of all agents in a day`,
  hops: t`Agents waking agents, since a person acted`,
  retries: t`Further tries after a passing fault`,
  "retry.delay": t`The first pause before such a try`,
  slice: t`A run's turn in a slot while others wait`,
  "timeout.checkout": t`Preparing the checkout, with setup`,
  "timeout.handshake": t`The CLI's first answer`,
  "timeout.session": t`Opening or resuming a session`,
  "timeout.first_progress": t`The first sign of work after a prompt`,
  "timeout.silence": t`Silence in a turn`,
  "timeout.tool": t`One tool call`,
  "timeout.cancel": t`The CLI's answer to a cancel`,
  "timeout.permission": t`Holding a slot for a person's leave`,
};

/** In the reader's language, or else in the hub's words. */
export function limitMeaning({ name, meaning }: LimitInForce): string {
  return MEANINGS[name] ?? meaning;
}
