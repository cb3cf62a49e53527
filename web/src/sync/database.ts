import { type DBSchema, type IDBPDatabase, openDB } from "idb";
import type { Editing } from "./edits";
import type { Input } from "./types";

/** Whose data this is. */
export type Owner = { workspace: string; me: string };

export function isSame(a: Owner | undefined, b: Owner | undefined): boolean {
  return a?.workspace === b?.workspace && a?.me === b?.me;
}

export type Edit = {
  /** Also its idempotency key. */
  id: string;
  owner: Owner;
  /** Edits are sent in this order. */
  place: number;
  at: string;
  name: Editing;
  input: Input<Editing>;
  /** Why the hub said no. */
  refusal?: string;
};

export type Head = {
  owner: Owner;
  /** Differs between versions of the app whose records differ. */
  shape: string;
  cursor: number;
  /** Characters in the chunks, and in the log. */
  size: number;
  logged: number;
  firstScreen: string;
};

/** Records are kept as JSON, which a browser reads several times as fast as objects. */
interface Schema extends DBSchema {
  head: { key: "head"; value: Head };
  chunks: { key: number; value: string };
  /** The pages of the feed since the chunks were written, by their last cursor. */
  log: { key: number; value: string };
  outbox: { key: string; value: Edit };
}

export type Database = () => Promise<IDBPDatabase<Schema>>;

/** Opens it when first needed, and again after the browser closed it, as when its data is cleared. */
export function database(name: string): Database {
  let opened: Promise<IDBPDatabase<Schema>> | undefined;
  function close() {
    void opened?.then((connection) => connection.close());
    opened = undefined;
  }
  return async () => {
    opened ??= openDB<Schema>(name, 1, {
      upgrade(connection) {
        for (const store of ["head", "chunks", "log"] as const) connection.createObjectStore(store);
        connection.createObjectStore("outbox", { keyPath: "id" });
      },
      blocking: close,
      terminated: close,
    });
    return opened;
  };
}

/** Runs requests in a transaction and waits for its commit. A failure rejects both, and is reported once. */
export async function committed<T>(transaction: { done: Promise<void> }, work: () => Promise<T>): Promise<T> {
  const [result] = await Promise.all([work(), transaction.done]);
  return result;
}
