import "./marks.css";
import { CirclePause, Clock, Hand } from "lucide-react";
import { useShallow } from "zustand/shallow";
import { useReplica } from "../sync/store";
import type { Issue } from "../sync/types";
import { formatCount } from "../ui/format";
import { hueOf } from "../ui/hue";
import { Sentence } from "../ui/messages";
import { type Activity, activities } from "./activity";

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
  if (activity) return <ActivityText {...activity} />;
  return issue.blocked_reason && <ActivityText state="blocked" text={issue.blocked_reason} />;
}

export function ActivityText({ state, text }: Activity) {
  const marks = {
    asking: <Hand />,
    running: <span className="pulse" />,
    queued: <Clock />,
    blocked: <CirclePause />,
  };
  return (
    <p className="activity" data-state={state}>
      {marks[state]}
      <span>
        <Sentence text={text} />
      </span>
    </p>
  );
}
