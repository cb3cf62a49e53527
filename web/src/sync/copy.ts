import { committed, type Database, type Head, isSame, type Owner } from "./database";
import { firstScreenOf } from "./firstScreen";
import { applyChanges, type Changes, EMPTY, type Replica, tablesOf } from "./replica";

const STORES = ["head", "chunks", "log"] as const;
/** Each is written or read in a task of its own, well within a frame. */
const CHUNK_RECORDS = 1000;
const SMALL_LOG_CHARACTERS = 1 << 20;

/** Changes from the feed, and the cursor that they follow. */
export type Page = { after: number; changes: Changes & { cursor: number } };

export function applyPages(replica: Replica, pages: Page[]): Replica {
  let result = replica;
  for (const { after, changes } of pages) {
    // Records travel whole, so a page may overlap with what is there.
    if (after <= result.cursor && result.cursor < changes.cursor) result = applyChanges(result, changes);
  }
  return result;
}

/** The hub's records in this browser: a snapshot in chunks, and a log of what changed since. Every tab
 * writes to it, each time in one transaction, so it is whole whenever a tab dies. */
export class Copy {
  constructor(
    private readonly database: Database,
    private readonly shape: string,
  ) {}

  /** Without a first screen if another version of the app wrote it. */
  async peek(): Promise<{ owner: Owner; firstScreen?: Replica } | undefined> {
    const head = await (await this.database()).get("head", "head");
    if (head?.shape !== this.shape) return head && { owner: head.owner };
    return { owner: head.owner, firstScreen: applyChanges(EMPTY, JSON.parse(head.firstScreen)) };
  }

  /** The stored replica, unless `known` is as new. Reads only the log if that reaches back to `known`. */
  async read(owner: Owner, known?: Replica): Promise<Replica | undefined> {
    const transaction = (await this.database()).transaction(STORES);
    return committed(transaction, async () => {
      const head = await transaction.objectStore("head").get("head");
      if (!this.fits(head, owner) || (known && known.cursor >= head.cursor)) return undefined;
      const log = transaction.objectStore("log");
      async function withLog(replica: Replica) {
        const entries = await log.getAll(IDBKeyRange.lowerBound(replica.cursor, true));
        return applyPages(
          replica,
          entries.flatMap<Page>((entry) => JSON.parse(entry)),
        );
      }
      const caughtUp = known && (await withLog(known));
      if (caughtUp?.cursor === head.cursor) return caughtUp;
      const chunks = transaction.objectStore("chunks");
      const requests = (await chunks.getAllKeys()).map((number) => chunks.get(number));
      let snapshot = EMPTY;
      for (const request of requests)
        snapshot = applyChanges(snapshot, JSON.parse((await request) as string));
      return withLog(snapshot);
    });
  }

  /** `pages` are those that led to `replica` since the last call. */
  async update(owner: Owner, replica: Replica, pages: Page[]) {
    const transaction = (await this.database()).transaction(["head", "log"], "readwrite");
    const needsSnapshot = await committed(transaction, async () => {
      const head = await transaction.objectStore("head").get("head");
      if (!head) return true;
      if (!this.fits(head, owner) || head.cursor >= replica.cursor) return false;
      const news = pages.filter((page) => page.changes.cursor > head.cursor);
      const entry = JSON.stringify(news);
      const logged = head.logged + entry.length;
      const reached = news.reduce((at, page) => (page.after <= at ? page.changes.cursor : at), head.cursor);
      if (reached < replica.cursor || logged > Math.max(SMALL_LOG_CHARACTERS, head.size / 4)) return true;
      await transaction.objectStore("log").put(entry, replica.cursor);
      await transaction.objectStore("head").put(this.headOf(owner, replica, head.size, logged), "head");
      return false;
    });
    if (needsSnapshot) await this.replace(owner, replica);
  }

  async replace(owner: Owner, replica: Replica) {
    const transaction = (await this.database()).transaction(STORES, "readwrite");
    await committed(transaction, async () => {
      await Promise.all(STORES.map((store) => transaction.objectStore(store).clear()));
      let [number, size] = [0, 0];
      for (const changes of chunksOf(replica)) {
        const chunk = JSON.stringify(changes);
        size += chunk.length;
        await transaction.objectStore("chunks").put(chunk, number++);
      }
      await transaction.objectStore("head").put(this.headOf(owner, replica, size, 0), "head");
    });
  }

  /** Removes it, unless it is the copy of `spared`. */
  async clear(spared?: Owner) {
    const transaction = (await this.database()).transaction(STORES, "readwrite");
    await committed(transaction, async () => {
      if (spared && isSame((await transaction.objectStore("head").get("head"))?.owner, spared)) return;
      await Promise.all(STORES.map((store) => transaction.objectStore(store).clear()));
    });
  }

  private fits(head: Head | undefined, owner: Owner): head is Head {
    return head?.shape === this.shape && isSame(head.owner, owner);
  }

  private headOf(owner: Owner, replica: Replica, size: number, logged: number): Head {
    const firstScreen = JSON.stringify(firstScreenOf(replica));
    return { owner, shape: this.shape, cursor: replica.cursor, size, logged, firstScreen };
  }
}

function* chunksOf(replica: Replica): Generator<Changes> {
  const { workspace, cursor, stamp } = replica;
  yield { workspace, cursor, stamp };
  for (const [kind, table] of tablesOf(replica)) {
    const records = [...table.values()];
    for (let start = 0; start < records.length; start += CHUNK_RECORDS) {
      yield { [kind]: records.slice(start, start + CHUNK_RECORDS) };
    }
  }
}
