import { Table } from "./table";
import type { State } from "./types";

/** Every list of records in the hub's state. */
export type Kind = {
  [Field in keyof State]: State[Field] extends { id: string }[] ? Field : never;
}[keyof State];
export type RecordOf<K extends Kind> = State[K][number];

/** Records by id, oldest first. A kind's table is replaced only when that kind changes. */
export type Replica = Omit<State, Kind | "removed"> & { [K in Kind]: Table<RecordOf<K>> };
export type Changes = Partial<State>;

type AnyRecord = { id: string };

const NO_RECORDS = new Table<AnyRecord>();

/** Kinds are not listed anywhere in the app: one that has not been heard of has no records. */
function replicaWith(fields: object): Replica {
  return new Proxy(fields, {
    get: (known, field) => Reflect.get(known, field) ?? (typeof field === "string" ? NO_RECORDS : undefined),
  }) as Replica;
}

export const EMPTY = replicaWith({ workspace: "", cursor: 0, stamp: "" });

export function tablesOf(replica: Replica): [string, Table<AnyRecord>][] {
  return Object.entries<unknown>(replica).filter(
    (field): field is [string, Table<AnyRecord>] => field[1] instanceof Table,
  );
}

export function applyChanges(replica: Replica, { removed = [], ...changes }: Changes): Replica {
  const next: Record<string, unknown> = { ...replica };
  for (const [field, value] of Object.entries<unknown>(changes)) {
    const table = (next[field] ?? NO_RECORDS) as Table<AnyRecord>;
    next[field] = Array.isArray(value) ? table.with(value.map((record) => [record.id, record])) : value;
  }
  const gone = removed.map((id) => [id, undefined] as const);
  for (const [kind, table] of tablesOf(next as Replica)) next[kind] = table.with(gone);
  return replicaWith(next);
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
