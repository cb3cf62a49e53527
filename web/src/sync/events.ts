import { pauseBeforeRetry, WAIT_SECONDS, waitOn } from "./socket";
import type { RunEvent } from "./types";

/** Hands over a run's events in order, each once, until the run has ended or the signal aborts. */
export async function followEvents(
  run: string,
  after: number,
  signal: AbortSignal,
  receive: (events: RunEvent[]) => void,
) {
  while (!signal.aborted) {
    const page = await waitOn("read_events", { run, after, wait: WAIT_SECONDS }).catch(pauseBeforeRetry);
    if (!page || signal.aborted) continue;
    receive(page.events);
    after = page.events.at(-1)?.seq ?? after;
    if (page.ended) return;
  }
}
