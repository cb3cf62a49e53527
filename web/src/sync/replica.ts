import type { State } from "./types";

type Kind = Exclude<keyof State, "workspace" | "cursor" | "removed">;

/** Records by id, oldest first. A kind's map is replaced only when that kind changes. */
export type Replica = Pick<State, "workspace" | "cursor"> & {
  [K in Kind]: ReadonlyMap<string, State[K][number]>;
};

export const EMPTY: Replica = {
  workspace: "",
  cursor: 0,
  members: new Map(),
  projects: new Map(),
  issues: new Map(),
  comments: new Map(),
  runs: new Map(),
  runners: new Map(),
  limits: new Map(),
};

export function applyChanges(replica: Replica, changes: State): Replica {
  function merge<R extends { id: string }>(records: ReadonlyMap<string, R>, changed: R[]) {
    if (!changed.length && !changes.removed.some((id) => records.has(id))) return records;
    const merged = new Map(records);
    for (const record of changed) merged.set(record.id, record);
    for (const id of changes.removed) merged.delete(id);
    return merged;
  }
  return {
    workspace: changes.workspace,
    cursor: changes.cursor,
    members: merge(replica.members, changes.members),
    projects: merge(replica.projects, changes.projects),
    issues: merge(replica.issues, changes.issues),
    comments: merge(replica.comments, changes.comments),
    runs: merge(replica.runs, changes.runs),
    runners: merge(replica.runners, changes.runners),
    limits: merge(replica.limits, changes.limits),
  };
}

/** A view of some kinds that all its readers share. It is worked out again only when one of them changes. */
export function view<K extends Kind, T>(kinds: K[], compute: (replica: Pick<Replica, K>) => T) {
  let last: { replica: Pick<Replica, K>; value: T } | undefined;
  return (replica: Pick<Replica, K>): T => {
    if (!last || kinds.some((kind) => last?.replica[kind] !== replica[kind])) {
      last = { replica, value: compute(replica) };
    }
    return last.value;
  };
}
