import { Fragment } from "react";
import type { Run } from "../sync/types";
import { Command } from "../ui/Copy";
import { formatUsage } from "../ui/format";
import { PAYERS } from "./TranscriptRow";

type Props = {
  run: Run;
  /** The record alone cannot tell a run with no sandbox from one whose agent has not started. */
  started: boolean;
  newest: boolean;
};

export function RunDetails({ run, started, newest }: Props) {
  if (!started) return <p className="run-details muted">The agent has not started.</p>;
  return (
    <section className="run-details" aria-label="Run details">
      <dl className="pairs">
        <dt>Sandbox</dt>
        <dd>{run.sandbox ?? "None"}</dd>
        <dt>Payer</dt>
        <dd>{run.payer ? `Paid by ${PAYERS[run.payer]}` : "Unknown"}</dd>
        {Object.entries(run.models).map(([model, usage]) => (
          <Fragment key={model}>
            <dt>{model}</dt>
            <dd>{formatUsage(usage, run.payer).join(" · ")}</dd>
          </Fragment>
        ))}
        <dt>Take over</dt>
        <dd>
          <Command text={`qd run open ${newest ? run.issue : run.id}`} />
        </dd>
      </dl>
    </section>
  );
}
