import type { Changes, Replica } from "./replica";
import type { Input, Operation, OtherVersion } from "./types";

export type Author = { me: string; at: string };

/** How an operation is applied in the browser while it waits for the hub. */
export type Local<In> = {
  /** Makes the input fit to be sent much later: it names records by id, and brings the ids of new ones. */
  prepare?(input: In, replica: Replica): In;
  /** What the hub will do, as far as that can be known. The replica may hold the hub's result already. */
  apply(input: In, replica: Replica, author: Author): Changes | undefined;
  /** For a person: what the edit is, and the text that they typed. */
  describe(input: In, replica: Replica): { title: string; texts?: (string | undefined)[] };
  /** The hub's reply is all the changed records, not only the first. */
  repliesWithList?: true;
};

export type Locals<Names extends Operation> = { [Name in Names]: Local<Input<Name>> };

/** The fields that an input sets. */
export function given<In extends object>(input: In) {
  const entries = Object.entries(input).filter(([, value]) => value !== undefined);
  return Object.fromEntries(entries) as { [Field in keyof In]?: Exclude<In[Field], undefined> };
}

export function mergedSet(current: string[], added: string[] = [], removed: string[] = []): string[] {
  return [...new Set([...current, ...added])].filter((item) => !removed.includes(item));
}

/** Unless the caller knows better, a text was edited as it is shown now. */
export function seenTexts(record: object | undefined, edited: Record<string, string | undefined>) {
  const texts = Object.entries(record ?? {}).filter(([field]) => edited[field] !== undefined);
  return Object.fromEntries<string>(texts);
}

export function unsettled(versions: OtherVersion[], settled: string[] = []): OtherVersion[] {
  return versions.filter(({ id }) => !settled.includes(id));
}
