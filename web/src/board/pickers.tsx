import { FolderGit2, Plus, Tag } from "lucide-react";
import { useReplica, useSession } from "../sync/store";
import type { Priority, Status } from "../sync/types";
import { allLabels, allProjects } from "../sync/views";
import { Picker } from "../ui/Picker";
import { crew } from "./crew";
import { Avatar, MemberName } from "./Member";
import { Label } from "./marks";
import { PRIORITIES, PRIORITY_ORDER, PriorityIcon, STATUS_ORDER, STATUSES, StatusIcon } from "./vocabulary";

type Field<Value> = { value: Value; onChange: (value: Value) => void };

/** Stands for null in a list. No name or key has a space in it. */
const NONE = " ";

export function StatusPicker({ value, onChange }: Field<Status>) {
  const { label } = STATUSES[value];
  const options = () =>
    STATUS_ORDER.map((status) => ({
      value: status,
      label: STATUSES[status].label,
      icon: <StatusIcon status={status} />,
    }));
  return (
    <Picker name="Status" current={label} selected={[value]} options={options} onPick={onChange}>
      <StatusIcon status={value} /> {label}
    </Picker>
  );
}

export function PriorityPicker({ value, onChange }: Field<Priority>) {
  const { label } = PRIORITIES[value];
  const options = () =>
    PRIORITY_ORDER.map((priority) => ({
      value: priority,
      label: PRIORITIES[priority].label,
      icon: <PriorityIcon priority={priority} />,
    }));
  return (
    <Picker name="Priority" current={label} selected={[value]} options={options} onPick={onChange}>
      <PriorityIcon priority={value} /> {label}
    </Picker>
  );
}

export function AssigneePicker({
  value,
  onChange,
  className,
}: Field<string | null> & { className?: string }) {
  const members = useReplica(crew);
  const me = useSession((session) => session.me);
  const options = () => [
    ...[...members.values()]
      .filter((member) => !member.archived)
      .sort((a, b) => a.kind.localeCompare(b.kind) || Number(a.missing) - Number(b.missing))
      .map(({ name, kind, description }) => ({
        value: name,
        label: name,
        icon: <Avatar name={name} />,
        hint: name === me ? "signed in here" : description,
        group: kind === "agent" ? "Agents, who start at once" : "People",
      })),
    { value: NONE, label: "Nobody", icon: <Avatar name={null} /> },
  ];
  return (
    <Picker
      name="Assignee"
      className={className}
      current={value ?? "nobody"}
      selected={[value ?? NONE]}
      options={options}
      onPick={(name) => onChange(name === NONE ? null : name)}
    >
      {value ? (
        <MemberName name={value} />
      ) : (
        <span className="member">
          <Avatar name={null} /> Assign
        </span>
      )}
    </Picker>
  );
}

export function LabelsPicker({ value, onChange }: Field<string[]>) {
  const inUse = useReplica(allLabels);
  function options(query: string) {
    const known = [...new Set([...inUse, ...value])];
    const typed = query.toLowerCase();
    const fresh = typed && !known.includes(typed);
    return [
      ...known.map((label) => ({ value: label, label, icon: <Tag /> })),
      ...(fresh ? [{ value: typed, label: `Add “${typed}”`, icon: <Plus /> }] : []),
    ];
  }
  function toggle(label: string) {
    onChange(value.includes(label) ? value.filter((other) => other !== label) : [...value, label]);
  }
  return (
    <Picker
      name="Labels"
      multiple
      current={value.join(", ") || "none"}
      selected={value}
      options={options}
      onPick={toggle}
    >
      <Tag /> {value.length ? value.map((label) => <Label key={label} name={label} />) : "Labels"}
    </Picker>
  );
}

/** With `offerAll`, null is a choice and means every project. */
export function ProjectPicker({ value, onChange, offerAll }: Field<string | null> & { offerAll?: boolean }) {
  const projects = useReplica(allProjects);
  const all = { value: NONE, label: "All projects" };
  const current = projects.find((project) => project.key === value)?.name ?? all.label;
  const options = () => [
    ...(offerAll ? [all] : []),
    ...projects.map(({ key, name }) => ({ value: key, label: name, hint: key })),
  ];
  return (
    <Picker
      name="Project"
      current={current}
      selected={[value ?? NONE]}
      options={options}
      onPick={(key) => onChange(key === NONE ? null : key)}
    >
      <FolderGit2 /> <span className="clipped">{current}</span>
    </Picker>
  );
}
