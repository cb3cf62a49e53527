const CHUNK = 512;

type Chunk<Value> = readonly (Value | undefined)[];
/** Where each key's value lies. It only grows, so all versions of a table can share it. */
type Slots = { byKey: Map<string, number>; keys: string[] };

/** A map that never changes. A new version shares all but the chunks that differ, so it is cheap to make. */
export class Table<Value> implements ReadonlyMap<string, Value> {
  constructor(
    private readonly slots: Slots = { byKey: new Map(), keys: [] },
    private readonly chunks: readonly (Chunk<Value> | undefined)[] = [],
    readonly size = 0,
  ) {}

  /** Undefined removes a key. Gives the same table if nothing differs. */
  with(entries: Iterable<readonly [string, Value | undefined]>): Table<Value> {
    // An empty table may be a constant, which must not come to hold anyone's keys.
    const slots: Slots = this.size ? this.slots : { byKey: new Map(), keys: [] };
    const chunks = this.size ? [...this.chunks] : [];
    const copies = new Map<number, (Value | undefined)[]>();
    let size = this.size;
    for (const [key, value] of entries) {
      let slot = slots.byKey.get(key);
      if (slot === undefined) {
        if (value === undefined) continue;
        slot = slots.keys.push(key) - 1;
        slots.byKey.set(key, slot);
      }
      const number = Math.floor(slot / CHUNK);
      const old = chunks[number]?.[slot % CHUNK];
      if (old === value) continue;
      const copy = copies.get(number) ?? [...(chunks[number] ?? [])];
      copies.set(number, copy);
      chunks[number] = copy;
      copy[slot % CHUNK] = value;
      size += Number(value !== undefined) - Number(old !== undefined);
    }
    return copies.size ? new Table(slots, chunks, size) : this;
  }

  /** Each value that differs, as it was and as it is. Undefined if the other is no version of this table. */
  changesSince(other: Table<Value>): [Value | undefined, Value | undefined][] | undefined {
    if (other.slots !== this.slots) return undefined;
    const changes: [Value | undefined, Value | undefined][] = [];
    for (let number = 0; number < Math.max(this.chunks.length, other.chunks.length); number++) {
      const [before, after] = [other.chunks[number], this.chunks[number]];
      if (before === after) continue;
      for (let at = 0; at < CHUNK; at++) {
        if (before?.[at] !== after?.[at]) changes.push([before?.[at], after?.[at]]);
      }
    }
    return changes;
  }

  /** The last values, in their order. */
  last(count: number): Value[] {
    let found: Value[] = [];
    for (let number = this.chunks.length - 1; number >= 0 && found.length < count; number--) {
      found = [...present(this.chunks[number]), ...found];
    }
    return found.slice(-count);
  }

  get(key: string): Value | undefined {
    const slot = this.slots.byKey.get(key);
    return slot === undefined ? undefined : this.chunks[Math.floor(slot / CHUNK)]?.[slot % CHUNK];
  }

  has(key: string): boolean {
    return this.get(key) !== undefined;
  }

  values(): MapIterator<Value> {
    return ([] as Value[]).concat(...Array.from(this.chunks, present)).values();
  }

  keys(): MapIterator<string> {
    return this.slots.keys.filter((key) => this.has(key)).values();
  }

  entries(): MapIterator<[string, Value]> {
    return Array.from(this.keys(), (key): [string, Value] => [key, this.get(key) as Value]).values();
  }

  forEach(visit: (value: Value, key: string, table: ReadonlyMap<string, Value>) => void) {
    for (const [key, value] of this) visit(value, key, this);
  }

  [Symbol.iterator]() {
    return this.entries();
  }
}

function present<Value>(chunk: Chunk<Value> = []): Value[] {
  return chunk.filter((value) => value !== undefined);
}
