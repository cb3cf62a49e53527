import type { Kind, RecordOf, Replica } from "./replica";
import { Table } from "./table";

type Change<R> = [before: R | undefined, after: R | undefined];
type Order<R> = (a: R, b: R) => number;

/** Beyond this many changes at once, sorting anew is quicker than moving each record. */
const MANY = 2000;

/** Like `view`, but kept up to date at the cost of what changed instead of all that there is. */
function following<K extends Kind, T>(
  kind: K,
  build: (records: Iterable<RecordOf<K>>) => T,
  update: (value: T, changes: Change<RecordOf<K>>[]) => T,
) {
  let last: { table: Table<RecordOf<K>>; value: T } | undefined;
  return (replica: Pick<Replica, K>): T => {
    const table = replica[kind] as Table<RecordOf<K>>;
    if (last?.table !== table) {
      const changes = last && table.changesSince(last.table);
      const few = changes && changes.length < MANY;
      last = { table, value: last && few ? update(last.value, changes) : build(table.values()) };
    }
    return last.value;
  };
}

/** Records by a field that no two of them share. */
export function unique<K extends Kind>(kind: K, keyOf: (record: RecordOf<K>) => string) {
  type R = RecordOf<K>;
  const entry = (record: R) => [keyOf(record), record] as const;
  return following<K, Table<R>>(
    kind,
    (records) => new Table<R>().with(Array.from(records, entry)),
    (table, changes) =>
      table.with([
        ...changes.flatMap(([before]) => (before ? [[keyOf(before), undefined] as const] : [])),
        ...changes.flatMap(([, after]) => (after ? [entry(after)] : [])),
      ]),
  );
}

/** Sorted lists of records, each in the groups that `keysOf` names. A list is replaced only when it changes. */
export function groups<K extends Kind>(
  kind: K,
  keysOf: (record: RecordOf<K>) => readonly string[],
  order: Order<RecordOf<K>> = oldestFirst,
) {
  type R = RecordOf<K>;
  const strictOrder: Order<R> = (a, b) => order(a, b) || compare(a.id, b.id);

  function build(records: Iterable<R>) {
    const lists = new Map<string, R[]>();
    for (const record of records) {
      for (const key of keysOf(record)) lists.get(key)?.push(record) ?? lists.set(key, [record]);
    }
    for (const list of lists.values()) list.sort(strictOrder);
    return new Table<R[]>().with(lists);
  }

  function update(table: Table<R[]>, changes: Change<R>[]) {
    const lists = new Map<string, R[]>();
    function listsWith(record: R) {
      return keysOf(record).map((key) => {
        const list = lists.get(key) ?? table.get(key)?.slice() ?? [];
        lists.set(key, list);
        return { list, place: placeIn(list, record, strictOrder) };
      });
    }
    for (const [before, after] of changes) {
      if (before) for (const { list, place } of listsWith(before)) list.splice(place, 1);
      if (after) for (const { list, place } of listsWith(after)) list.splice(place, 0, after);
    }
    return table.with(Array.from(lists, ([key, list]) => [key, list.length ? list : undefined]));
  }

  return following(kind, build, update);
}

export function oldestFirst(a: { created_at: string }, b: { created_at: string }): number {
  return compare(a.created_at, b.created_at);
}

function compare(a: string, b: string): number {
  return a < b ? -1 : a > b ? 1 : 0;
}

function placeIn<R>(sorted: R[], record: R, order: Order<R>): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (order(sorted[middle] as R, record) < 0) low = middle + 1;
    else high = middle;
  }
  return low;
}
