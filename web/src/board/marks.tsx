import "./marks.css";
import { CirclePause, Clock } from "lucide-react";
import { useShallow } from "zustand/shallow";
import { useReplica } from "../sync/store";
import type { Issue } from "../sync/types";
import { formatCount } from "../ui/format";
import { hueOf } from "../ui/hue";
import { Sentence } from "../ui/messages";
import { activities } from "./activity";

export function Label({ name }: { name: string }) {
  return (
    <span className="label" style={hueOf(name)}>
      <span className="clipped">{name}</span>
    </span>
  );
}

export function DiffSize({ additions, deletions }: { additions: number; deletions: number }) {
  return (
    <span className="diff-size">
      <ins>+{formatCount(additions)}</ins> <del>−{formatCount(deletions)}</del>
    </span>
  );
}

/** Who works on an issue now, or why nobody does. */
export function ActivityLine({ issue }: { issue: Issue }) {
  const activity = useReplica(useShallow((replica) => activities(replica).get(issue.key)));
  const text = activity?.text ?? issue.blocked_reason;
  if (!text) return null;
  const state = activity?.state ?? "blocked";
  return (
    <p className="activity" data-state={state}>
      {{ running: <span className="pulse" />, queued: <Clock />, blocked: <CirclePause /> }[state]}
      <span>
        <Sentence text={text} />
      </span>
    </p>
  );
}
