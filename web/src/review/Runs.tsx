import { ChevronDown } from "lucide-react";
import { useState } from "react";
import { MemberName } from "../board/Member";
import type { Run } from "../sync/types";
import { formatDuration, formatUsage } from "../ui/format";
import { Picker } from "../ui/Picker";
import { Transcript } from "./Transcript";
import { RUN_STATES } from "./TranscriptRow";

/** The transcript of one of an issue's runs: the one at work or else the newest, until another is picked. */
export function Runs({ runs }: { runs: Run[] }) {
  const [picked, pick] = useState<string>();
  const run =
    runs.find(({ id }) => id === picked) ?? runs.find(({ state }) => state === "running") ?? runs.at(-1);
  if (!run) return null;
  const current = `${runs.indexOf(run) + 1} of ${runs.length}`;
  const options = () =>
    runs.map(({ id, agent, state }, index) => ({
      value: id,
      label: `Run ${index + 1}`,
      hint: `${agent} · ${RUN_STATES[state].label}`,
    }));
  const duration = run.started_at && run.ended_at ? [formatDuration(run.started_at, run.ended_at)] : [];
  return (
    <>
      <div className="pane-bar">
        {runs.length > 1 && (
          <Picker name="Run" current={current} selected={[run.id]} options={options} onPick={pick}>
            Run {current} <ChevronDown />
          </Picker>
        )}
        <MemberName name={run.agent} />
        <small className="at-end">{[...duration, ...formatUsage(run.usage)].join(" · ")}</small>
      </div>
      <Transcript key={run.id} run={run} />
    </>
  );
}
