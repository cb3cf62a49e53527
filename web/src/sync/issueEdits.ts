import { t } from "@lingui/core/macro";
import { Refusal } from "./http";
import { idOf, keyOf, nameOf, newId, provisionalKey } from "./ids";
import { given, type Local, type Locals, mergedSet, seenTexts, unsettled } from "./local";
import { applyChanges, type Replica } from "./replica";
import type { Input, Issue, Status } from "./types";

type Update = Input<"update_issue">;

const BLANK: Omit<Issue, "id" | "key" | "project" | "creator" | "created_at" | "updated_at"> = {
  title: "",
  body: "",
  status: "todo",
  custom_status: null,
  blocked_reason: null,
  priority: "none",
  labels: [],
  assignee: null,
  parent: null,
  blocked_by: [],
  duplicate_of: null,
  start: null,
  due: null,
  rank: null,
  properties: {},
  subscribers: [],
  branch: null,
  changes: null,
  other_versions: [],
};

const update_issue = {
  prepare({ labels, ...input }: Update, replica: Replica): Update {
    const key = idOf(replica, input.key);
    const issue = replica.issues.get(key);
    return {
      ...input,
      ...(labels && (issue ? labelChanges(issue.labels, tidyLabels(labels)) : { labels })),
      key,
      title: input.title === undefined ? undefined : tidyTitle(input.title),
      parent: input.parent && idOf(replica, input.parent),
      duplicate_of: input.duplicate_of && idOf(replica, input.duplicate_of),
      add_blocked_by: input.add_blocked_by?.map((other) => idOf(replica, other)),
      remove_blocked_by: input.remove_blocked_by?.map((other) => idOf(replica, other)),
      seen: { ...seenTexts(issue, { title: input.title, body: input.body }), ...input.seen },
    };
  },
  apply(input: Update, replica: Replica) {
    const issue = replica.issues.get(input.key);
    return issue && { issues: [updated(issue, input, replica)] };
  },
  describe({ key: id, title, body }: Update, replica: Replica) {
    const key = nameOf(replica, id);
    return { title: t`Change to ${key}`, texts: [title, body] };
  },
} satisfies Local<Update>;

export const ISSUE_EDITS: Locals<"create_issue" | "update_issue" | "update_issues" | "assign_issue"> = {
  create_issue: {
    prepare: (input, replica) => ({
      ...input,
      id: input.id ?? newId(),
      title: tidyTitle(input.title),
      parent: input.parent && idOf(replica, input.parent),
      blocked_by: input.blocked_by?.map((other) => idOf(replica, other)),
    }),
    apply({ id, labels: add_labels, blocked_by: add_blocked_by, ...input }, replica, { me, at }) {
      if (!id || replica.issues.has(id)) return;
      const parent = replica.issues.get(input.parent ?? "");
      const project = input.project ?? parent?.project ?? replica.projects.last(1)[0]?.key ?? "";
      const key = provisionalKey(project, id);
      const blank = {
        ...BLANK,
        id,
        key,
        project,
        creator: me,
        subscribers: [me],
        created_at: at,
        updated_at: at,
      };
      return { issues: [updated(blank, { ...input, key, add_labels, add_blocked_by }, replica)] };
    },
    describe: ({ title, body }) => ({ title: t`New issue`, texts: [title, body] }),
  },

  update_issue,

  update_issues: {
    prepare: ({ edits }, replica) => ({ edits: edits.map((edit) => update_issue.prepare(edit, replica)) }),
    apply({ edits }, replica) {
      const after = edits.reduce(
        (sofar, edit) => applyChanges(sofar, update_issue.apply(edit, sofar) ?? {}),
        replica,
      );
      return { issues: edits.flatMap(({ key }) => after.issues.get(key) ?? []) };
    },
    describe: ({ edits }) => ({
      title: t`Change to several issues`,
      texts: edits.flatMap(({ title, body }) => [title, body]),
    }),
    repliesWithList: true,
  },

  assign_issue: {
    prepare: (input, replica) => ({ ...input, key: idOf(replica, input.key) }),
    apply: update_issue.apply,
    describe: update_issue.describe,
  },
};

/** As the hub's `update_issue`, less its checks and what follows for other records. */
function updated(issue: Issue, input: Update, replica: Replica): Issue {
  const { title, body, priority, assignee, start, due, rank } = input;
  const key = (id: string | null | undefined) => id && keyOf(replica, id);
  const keys = (ids: string[] = []) => ids.map((id) => keyOf(replica, id));
  const links = { parent: key(input.parent), duplicate_of: key(input.duplicate_of) };
  const status = input.duplicate_of ? "cancelled" : input.status;
  const next = {
    ...issue,
    ...given({ title, body, priority, assignee, start, due, rank, ...links }),
    ...(status && statusNamed(replica, status)),
  };
  return {
    ...next,
    blocked_reason: next.status === "blocked" ? next.blocked_reason : null,
    duplicate_of: next.status === "cancelled" ? next.duplicate_of : null,
    labels: mergedSet(issue.labels, tidyLabels(input.add_labels), tidyLabels(input.remove_labels)),
    blocked_by: mergedSet(issue.blocked_by, keys(input.add_blocked_by), keys(input.remove_blocked_by)),
    subscribers: mergedSet(issue.subscribers, input.add_subscribers, input.remove_subscribers),
    properties: mergedValues(issue.properties, input),
    other_versions: unsettled(issue.other_versions, input.settled),
  };
}

function statusNamed(replica: Replica, name: string): Pick<Issue, "status" | "custom_status"> {
  const custom = [...replica.statuses.values()].find((status) => [status.id, status.name].includes(name));
  return { status: custom?.group ?? (name as Status), custom_status: custom?.name ?? null };
}

function mergedValues(current: Issue["properties"], input: Update): Issue["properties"] {
  const values = new Map(Object.entries({ ...current, ...input.properties }));
  for (const name of Object.keys({ ...input.add_options, ...input.remove_options })) {
    const held = values.get(name);
    values.set(
      name,
      mergedSet(Array.isArray(held) ? held : [], input.add_options?.[name], input.remove_options?.[name]),
    );
  }
  const kept = [...values].filter(([, value]) =>
    Array.isArray(value) ? value.length : value || value === 0,
  );
  return Object.fromEntries(kept) as Issue["properties"];
}

function oneLine(text: string): string {
  return text.trim().replace(/\s+/g, " ");
}

function tidyTitle(text: string): string {
  if (!text.trim()) throw new Refusal(t`The title cannot be empty.`, 400);
  return oneLine(text);
}

function tidyLabels(labels: string[] = []): string[] {
  return labels.map((label) => oneLine(label).toLowerCase());
}

/** A whole list would undo what others have added or removed meanwhile. */
function labelChanges(before: string[], after: string[]) {
  return { add_labels: mergedSet(after, [], before), remove_labels: mergedSet(before, [], after) };
}
