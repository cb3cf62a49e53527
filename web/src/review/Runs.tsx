import { t } from "@lingui/core/macro";
import { ChevronDown, ChevronRight } from "lucide-react";
import { useState } from "react";
import { MemberName } from "../board/Member";
import type { Run } from "../sync/types";
import { formatDuration, formatUsage } from "../ui/format";
import { Picker } from "../ui/Picker";
import { RunDetails } from "./RunDetails";
import { Transcript, useRows } from "./Transcript";
import { RUN_STATES } from "./TranscriptRow";

/** The transcript of one of an issue's runs: the one at work or else the newest, until another is picked. */
export function Runs({ runs }: { runs: Run[] }) {
  const [picked, pick] = useState<string>();
  const [detailed, setDetailed] = useState(false);
  const run =
    runs.find(({ id }) => id === picked) ?? runs.find(({ state }) => state === "running") ?? runs.at(-1);
  if (!run) return null;
  const [number, count] = [runs.indexOf(run) + 1, runs.length];
  const current = t`${number} of ${count}`;
  const options = () =>
    runs.map(({ id, agent, state }, index) => ({
      value: id,
      label: t`Run ${{ number: index + 1 }}`,
      hint: `${agent} · ${RUN_STATES[state].label}`,
    }));
  const duration = run.ended_at && run.seconds ? [formatDuration(run.seconds)] : [];
  return (
    <>
      <div className="pane-bar">
        {runs.length > 1 && (
          <Picker name={t`Run`} current={current} selected={[run.id]} options={options} onPick={pick}>
            {t`Run ${number} of ${count}`} <ChevronDown />
          </Picker>
        )}
        <MemberName name={run.agent} />
        <small className="run-usage">{[...duration, ...formatUsage(run.usage, run.payer)].join(" · ")}</small>
        <button
          type="button"
          className="button quiet"
          aria-expanded={detailed}
          onClick={() => setDetailed(!detailed)}
        >
          {t`Details`} <ChevronRight className="chevron" />
        </button>
      </div>
      <RunBody key={run.id} run={run} detailed={detailed} newest={run === runs.at(-1)} />
    </>
  );
}

function RunBody({ run, detailed, newest }: { run: Run; detailed: boolean; newest: boolean }) {
  const rows = useRows(run);
  return (
    <>
      {detailed && (
        <RunDetails run={run} started={rows.some((row) => row.type === "started")} newest={newest} />
      )}
      <Transcript run={run} rows={rows} />
    </>
  );
}
