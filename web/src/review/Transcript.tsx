import "./transcript.css";
import { t } from "@lingui/core/macro";
import { Clock } from "lucide-react";
import { useEffect, useState } from "react";
import { followEvents } from "../sync/events";
import type { Run } from "../sync/types";
import { Empty, Loading } from "../ui/messages";
import { useToggles } from "../ui/useToggles";
import { VirtualList } from "../ui/VirtualList";
import { TranscriptRow } from "./TranscriptRow";
import { type Row, TranscriptRows } from "./transcriptRows";

export function Transcript({ run, rows }: { run: Run; rows: Row[] }) {
  const [unfolded, setUnfolded] = useToggles<number>();
  if (!rows.length && run.state === "queued") {
    return (
      <Empty icon={Clock} title={t`Not started yet`}>
        <p>{t`What ${{ agent: run.agent }} says and does appears here as it happens.`}</p>
      </Empty>
    );
  }
  if (!rows.length) return <Loading what={t`the transcript`} />;
  return (
    <VirtualList label={t`Transcript`} className="transcript" rows={rows} rowHeight={guessHeight} followEnd>
      {(row) => (
        <TranscriptRow
          row={row}
          open={unfolded.get(row.id) ?? false}
          onToggle={(open) => setUnfolded([row.id], open)}
        />
      )}
    </VirtualList>
  );
}

function guessHeight(row: Row): number {
  return 28 + (row.type === "text" ? row.text.length / 2 : 0);
}

export function useRows({ id, state, attempt }: Run): Row[] {
  const [transcript] = useState(() => new TranscriptRows());
  const [rows, setRows] = useState<Row[]>([]);
  // biome-ignore lint/correctness/useExhaustiveDependencies: a run that waited for an answer has more to say once its state or attempt changes
  useEffect(() => {
    const leaving = new AbortController();
    void followEvents(id, transcript.lastSeq, leaving.signal, (events) => setRows(transcript.add(events)));
    return () => leaving.abort();
  }, [id, transcript, state, attempt]);
  return rows;
}
