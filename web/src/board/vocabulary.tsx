import { t } from "@lingui/core/macro";
import {
  Circle,
  CircleCheck,
  CircleDashed,
  CircleDot,
  CirclePause,
  CircleX,
  Contrast,
  Ellipsis,
  type LucideIcon,
  OctagonAlert,
  SignalHigh,
  SignalLow,
  SignalMedium,
} from "lucide-react";
import type { Priority, Status } from "../sync/types";

type Word = { label: string; icon: LucideIcon };

/** In the order of the board's columns. */
export const STATUSES: Record<Status, Word> = {
  backlog: { label: t`Backlog`, icon: CircleDashed },
  todo: { label: t`To do`, icon: Circle },
  in_progress: { label: t`In progress`, icon: Contrast },
  blocked: { label: t`Blocked`, icon: CirclePause },
  in_review: { label: t`In review`, icon: CircleDot },
  done: { label: t`Done`, icon: CircleCheck },
  cancelled: { label: t`Cancelled`, icon: CircleX },
};

/** In the order of a column's cards. */
export const PRIORITIES: Record<Priority, Word> = {
  urgent: { label: t`Urgent`, icon: OctagonAlert },
  high: { label: t`High`, icon: SignalHigh },
  medium: { label: t`Medium`, icon: SignalMedium },
  low: { label: t`Low`, icon: SignalLow },
  none: { label: t`No priority`, icon: Ellipsis },
};

export const STATUS_ORDER = Object.keys(STATUSES) as Status[];
export const PRIORITY_ORDER = Object.keys(PRIORITIES) as Priority[];

export function StatusIcon({ status }: { status: Status }) {
  const Icon = STATUSES[status].icon;
  return <Icon data-status={status} />;
}

export function PriorityIcon({ priority }: { priority: Priority }) {
  const Icon = PRIORITIES[priority].icon;
  return (
    <Icon data-priority={priority}>
      {/* The unlit bars, without which a low priority is only a speck. */}
      {["high", "medium", "low"].includes(priority) && <SignalHigh className="unlit" />}
    </Icon>
  );
}
