import { t } from "@lingui/core/macro";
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
  if (!started) return <p className="run-details muted">{t`The agent has not started.`}</p>;
  return (
    <section className="run-details" aria-label={t`Run details`}>
      <dl className="pairs">
        <dt>{t`Sandbox`}</dt>
        <dd>{run.sandbox ?? t`None`}</dd>
        <dt>{t`Payer`}</dt>
        <dd>{run.payer ? t`Paid by ${{ payer: PAYERS[run.payer] }}` : t`Unknown`}</dd>
        {Object.entries(run.models).map(([model, usage]) => (
          <Fragment key={model}>
            <dt>{model}</dt>
            <dd>{formatUsage(usage, run.payer).join(" · ")}</dd>
          </Fragment>
        ))}
        <dt>{t`Take over`}</dt>
        <dd>
          <Command text={`qd run open ${newest ? run.issue : run.id}`} />
        </dd>
      </dl>
    </section>
  );
}
