import { t } from "@lingui/core/macro";
import { Plus, Tag } from "lucide-react";
import { useReplica, useSession } from "../sync/store";
import { allLabels } from "../sync/views";
import { NONE, type Option } from "../ui/options";
import { crew } from "./crew";
import { Avatar } from "./Member";
import { PRIORITIES, PRIORITY_ORDER, PriorityIcon, STATUS_ORDER, STATUSES, StatusIcon } from "./vocabulary";

// What a field can be set to, for its picker and its command alike.

export function statusOptions() {
  return STATUS_ORDER.map((status) => ({
    value: status,
    label: STATUSES[status].label,
    icon: <StatusIcon status={status} />,
  }));
}

export function priorityOptions() {
  return PRIORITY_ORDER.map((priority) => ({
    value: priority,
    label: PRIORITIES[priority].label,
    icon: <PriorityIcon priority={priority} />,
  }));
}

export function assigneeOptions(): Option[] {
  const { me } = useSession.getState();
  return [
    ...[...crew(useReplica.getState()).values()]
      .filter((member) => !member.archived)
      .sort((a, b) => a.kind.localeCompare(b.kind) || Number(a.missing) - Number(b.missing))
      .map(({ name, kind, description }) => ({
        value: name,
        label: name,
        icon: <Avatar name={name} />,
        hint: name === me ? t`signed in here` : description,
        group: kind === "agent" ? t`Agents, who start at once` : t`People`,
      })),
    { value: NONE, label: t`Nobody`, icon: <Avatar name={null} /> },
  ];
}

export function labelOptions(chosen: string[], query: string): Option[] {
  const known = [...new Set([...allLabels(useReplica.getState()), ...chosen])];
  const typed = query.toLowerCase();
  const fresh = typed && !known.includes(typed);
  return [
    ...known.map((label) => ({ value: label, label, icon: <Tag /> })),
    ...(fresh ? [{ value: typed, label: t`Add “${typed}”`, icon: <Plus /> }] : []),
  ];
}
