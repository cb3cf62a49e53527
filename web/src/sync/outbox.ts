import { committed, type Database, type Edit, isSame, type Owner } from "./database";

/** An edit, with what only this tab knows of it. */
export type Entry = Edit & {
  /** It is in this tab's memory alone: storage has not taken it yet, or has failed to. */
  unsaved?: "saving" | "failed";
  /** The hub has applied it, and a replica at this cursor shows that. */
  landedAt?: number;
};

/** Where another tab's edit landed is unknown, but the stored copy has it. */
export const IN_STORED_COPY = Number.POSITIVE_INFINITY;

/** Edits from when they are made until the stored copy holds their effect. All tabs share it and all send
 * from it, which idempotency keys make safe, so nothing depends on one tab staying alive. */
export class Outbox {
  entries: Entry[] = [];

  constructor(
    private readonly database: Database,
    private readonly onChange: () => void,
  ) {}

  nextPlace(): number {
    return Math.max(Date.now(), (this.entries.at(-1)?.place ?? 0) + 1);
  }

  /** `makeRoom` is tried once if storage refuses the edit. */
  async add(edit: Edit, makeRoom: () => Promise<void>) {
    this.set([...this.entries.filter(({ id }) => id !== edit.id), { ...edit, unsaved: "saving" }]);
    const saved = await this.save(edit)
      .catch(() => makeRoom().then(() => this.save(edit)))
      .then(
        () => true,
        () => false,
      );
    this.mark(edit.id, { unsaved: saved ? undefined : "failed" });
  }

  /** Takes over what other tabs have done. */
  async refresh() {
    const stored = await this.inStorage((connection) => connection.getAll("outbox"));
    if (!stored) return;
    const entries = new Map<string, Entry>(stored.map((edit) => [edit.id, edit]));
    for (const known of this.entries) {
      const { id, unsaved, landedAt } = known;
      const edit = entries.get(id);
      if (edit) entries.set(id, { ...edit, unsaved, landedAt });
      else if (unsaved) entries.set(id, known);
      else if (!known.refusal) entries.set(id, { ...known, landedAt: landedAt ?? IN_STORED_COPY });
    }
    this.set([...entries.values()]);
  }

  /** False if another tab has dealt with it. */
  async isStillWaiting({ id, unsaved }: Entry): Promise<boolean> {
    if (unsaved) return true;
    const stored = await this.inStorage((connection) => connection.getAll("outbox", id));
    return stored?.some((edit) => !edit.refusal) ?? true;
  }

  mark(id: string, fields: Partial<Entry>) {
    this.set(this.entries.map((entry) => (entry.id === id ? { ...entry, ...fields } : entry)));
  }

  /** Undefined lets it be sent again. */
  async setRefusal(id: string, refusal: string | undefined) {
    await this.inStorage(async (connection) => {
      const transaction = connection.transaction("outbox", "readwrite");
      await committed(transaction, async () => {
        const edit = await transaction.store.get(id);
        if (edit) await transaction.store.put({ ...edit, refusal });
      });
    });
    this.mark(id, { refusal });
  }

  async remove(edits: Edit[]) {
    if (!edits.length) return;
    const ids = new Set(edits.map((edit) => edit.id));
    await this.inStorage((connection) => Promise.all([...ids].map((id) => connection.delete("outbox", id))));
    this.set(this.entries.filter(({ id }) => !ids.has(id)));
  }

  /** Removes all but the edits of `spared`. */
  async clear(spared?: Owner) {
    const isOther = (edit: Edit) => !isSame(edit.owner, spared);
    await this.inStorage(async (connection) =>
      this.remove((await connection.getAll("outbox")).filter(isOther)),
    );
    this.set(this.entries.filter((entry) => !isOther(entry)));
  }

  private async save(edit: Edit) {
    const transaction = (await this.database()).transaction("outbox", "readwrite", { durability: "strict" });
    await committed(transaction, () => transaction.store.put(edit));
  }

  /** Undefined where storage is blocked. Edits then live in memory alone. */
  private inStorage<T>(work: (connection: Awaited<ReturnType<Database>>) => Promise<T>) {
    return this.database()
      .then(work)
      .catch(() => undefined);
  }

  private set(entries: Entry[]) {
    this.entries = entries.sort((a, b) => a.place - b.place || (a.id < b.id ? -1 : 1));
    this.onChange();
  }
}
