import "./diff.css";
import { plural, t } from "@lingui/core/macro";
import { ChevronRight, FileDiff } from "lucide-react";
import { useEffect, useMemo, useState } from "react";
import { DiffSize } from "../board/marks";
import { messageOf, read } from "../sync/api";
import { useSession } from "../sync/store";
import type { Issue } from "../sync/types";
import { Empty, Loading, Problem } from "../ui/messages";
import { spellOut } from "../ui/spellOut";
import { useToggles } from "../ui/useToggles";
import { VirtualList } from "../ui/VirtualList";
import { type DiffFile, diffFiles, type Line } from "./diffFiles";

const STARTS_FOLDED_LINES = 400;
const LINE_CHARACTERS = 2000;
const SIGNS: Partial<Record<Line["type"], string>> = { added: "+", removed: "−" };

export default function Diff({ issue }: { issue: Issue }) {
  const { files, problem } = useFiles(issue);
  if (!issue.changes) {
    return (
      <Empty icon={FileDiff} title={t`No changes yet`}>
        <p>{t`They appear here when a run that changed something has ended.`}</p>
      </Empty>
    );
  }
  if (problem) {
    return (
      <Empty icon={FileDiff} title={t`The changes cannot be shown`}>
        <Problem text={problem} />
      </Empty>
    );
  }
  return files ? <Files files={files} /> : <Loading what={t`the changes`} />;
}

function useFiles({ key, changes }: Issue) {
  const [result, setResult] = useState<{ tip?: string; files?: DiffFile[]; problem?: string }>({});
  const live = useSession((session) => session.connection === "live");
  const tip = changes?.tip;
  const loaded = result.tip === tip;
  // biome-ignore lint/correctness/useExhaustiveDependencies: a fetch that failed is tried again when the hub is back
  useEffect(() => {
    if (!tip || loaded) return;
    let current = true;
    read("get_diff", { key })
      .then(({ patch }) => ({ tip, files: diffFiles(patch) }))
      .catch((error) => ({ problem: messageOf(error) }))
      .then((result) => current && setResult(result));
    return () => {
      current = false;
    };
  }, [key, tip, loaded, live]);
  return result;
}

function isUnfolded(file: DiffFile, chosen: ReadonlyMap<string, boolean>): boolean {
  return file.lines.length > 0 && (chosen.get(file.id) ?? file.lines.length <= STARTS_FOLDED_LINES);
}

function Files({ files }: { files: DiffFile[] }) {
  const [chosen, choose] = useToggles<string>();
  const rows = useMemo(
    () => files.flatMap((file) => (isUnfolded(file, chosen) ? [file, ...file.lines] : [file])),
    [files, chosen],
  );
  const allFolded = rows.length === files.length;
  const everyFile = files.map((file) => file.id);
  return (
    <>
      <div className="pane-bar">
        <span className="muted">
          {plural(files.length, { one: "# file changed", other: "# files changed" })}
        </span>
        <button type="button" className="button quiet at-end" onClick={() => choose(everyFile, allFolded)}>
          {allFolded ? t`Unfold all` : t`Fold all`}
        </button>
      </div>
      <VirtualList label="Changes" className="diff" rows={rows} rowHeight={() => 20}>
        {(row) =>
          row.type === "file" ? (
            <FileRow file={row} open={isUnfolded(row, chosen)} onToggle={(open) => choose([row.id], open)} />
          ) : (
            <LineRow line={row} />
          )
        }
      </VirtualList>
    </>
  );
}

function FileRow({
  file,
  open,
  onToggle,
}: {
  file: DiffFile;
  open: boolean;
  onToggle: (open: boolean) => void;
}) {
  const hasLines = file.lines.length > 0;
  return (
    <button
      type="button"
      className="diff-file"
      aria-expanded={open}
      disabled={!hasLines}
      onClick={() => onToggle(!open)}
    >
      <ChevronRight className="chevron" />
      <span>
        <code>{file.path}</code> <small>{file.notes.join(", ")}</small>
      </span>{" "}
      {hasLines && <DiffSize {...file} />}
    </button>
  );
}

function LineRow({ line: { type, text, oldNumber, newNumber } }: { line: Line }) {
  const hidden = text.length - LINE_CHARACTERS;
  return (
    <div className="diff-line" data-type={type}>
      <span>{oldNumber}</span>
      <span>{newNumber}</span>
      <span>{SIGNS[type]}</span>
      <code>
        {spellOut(text.slice(0, LINE_CHARACTERS))}
        {hidden > 0 && (
          <small>
            {" "}
            {plural(hidden, { one: "… and # more character", other: "… and # more characters" })}
          </small>
        )}
      </code>
    </div>
  );
}
