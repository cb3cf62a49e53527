import { t } from "@lingui/core/macro";
import { FolderGit2, Tag } from "lucide-react";
import { useReplica } from "../sync/store";
import type { Priority, Status } from "../sync/types";
import { allProjects } from "../sync/views";
import { NONE } from "../ui/options";
import { Picker } from "../ui/Picker";
import { assigneeOptions, labelOptions, priorityOptions, statusOptions } from "./choices";
import { Avatar, MemberName } from "./Member";
import { Label } from "./marks";
import { PRIORITIES, PriorityIcon, STATUSES, StatusIcon } from "./vocabulary";

type Field<Value> = { value: Value; onChange: (value: Value) => void };

export function StatusPicker({ value, onChange }: Field<Status>) {
  const { label } = STATUSES[value];
  return (
    <Picker name={t`Status`} current={label} selected={[value]} options={statusOptions} onPick={onChange}>
      <StatusIcon status={value} /> {label}
    </Picker>
  );
}

export function PriorityPicker({ value, onChange }: Field<Priority>) {
  const { label } = PRIORITIES[value];
  return (
    <Picker name={t`Priority`} current={label} selected={[value]} options={priorityOptions} onPick={onChange}>
      <PriorityIcon priority={value} /> {label}
    </Picker>
  );
}

export function AssigneePicker({
  value,
  onChange,
  className,
}: Field<string | null> & { className?: string }) {
  return (
    <Picker
      name={t`Assignee`}
      className={className}
      current={value ?? t`nobody`}
      selected={[value ?? NONE]}
      options={assigneeOptions}
      onPick={(name) => onChange(name === NONE ? null : name)}
    >
      {value ? (
        <MemberName name={value} />
      ) : (
        <span className="member">
          <Avatar name={null} /> {t`Assign`}
        </span>
      )}
    </Picker>
  );
}

export function LabelsPicker({ value, onChange }: Field<string[]>) {
  function toggle(label: string) {
    onChange(value.includes(label) ? value.filter((other) => other !== label) : [...value, label]);
  }
  return (
    <Picker
      name={t`Labels`}
      multiple
      current={value.join(", ") || t`none`}
      selected={value}
      options={(typed) => labelOptions(value, typed)}
      onPick={toggle}
    >
      <Tag /> {value.length ? value.map((label) => <Label key={label} name={label} />) : t`Labels`}
    </Picker>
  );
}

/** With `offerAll`, null is a choice and means every project. */
export function ProjectPicker({ value, onChange, offerAll }: Field<string | null> & { offerAll?: boolean }) {
  const projects = useReplica(allProjects);
  const all = { value: NONE, label: t`All projects` };
  const current = projects.find((project) => project.key === value)?.name ?? all.label;
  const options = () => [
    ...(offerAll ? [all] : []),
    ...projects.map(({ key, name }) => ({ value: key, label: name, hint: key })),
  ];
  return (
    <Picker
      name={t`Project`}
      current={current}
      selected={[value ?? NONE]}
      options={options}
      onPick={(key) => onChange(key === NONE ? null : key)}
    >
      <FolderGit2 /> <span className="clipped">{current}</span>
    </Picker>
  );
}
