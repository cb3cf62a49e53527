import { leadsTo } from "./hangul";
import type { Wanted } from "./terms";

export function fits({ text, prefix, composing }: Wanted, term: string): boolean {
  return composing ? leadsTo(text, term) : prefix ? term.startsWith(text) : term === text;
}

/** Which documents, by number, hold each term. */
export class Postings {
  /** Terms are shelved by their first character, so that a prefix has few to look through. */
  private shelves = new Map<string, Map<string, number[]>>();

  add(document: number, terms: Iterable<string>) {
    for (const term of terms) {
      const shelf = this.shelves.get(term.charAt(0)) ?? new Map<string, number[]>();
      if (!shelf.size) this.shelves.set(term.charAt(0), shelf);
      const holders = shelf.get(term);
      if (holders) holders.push(document);
      else shelf.set(term, [document]);
    }
  }

  remove(document: number, terms: Iterable<string>) {
    for (const term of terms) {
      const shelf = this.shelves.get(term.charAt(0));
      const holders = shelf?.get(term);
      holders?.splice(holders.lastIndexOf(document), 1);
      if (!holders?.length) shelf?.delete(term);
    }
  }

  /** The documents below `count` that hold all that is wanted, the highest number first. */
  *matching(wanted: Wanted[], count: number): Generator<number> {
    if (!wanted.length) return;
    const met = new Uint8Array(count);
    wanted.forEach((one, earlier) => {
      for (const holders of this.holdersOf(one)) {
        for (const document of holders) if (met[document] === earlier) met[document] = earlier + 1;
      }
    });
    for (let at = count - 1; at >= 0; at--) {
      at = met.lastIndexOf(wanted.length, at);
      if (at >= 0) yield at;
    }
  }

  private holdersOf(wanted: Wanted): number[][] {
    const { text, prefix, composing } = wanted;
    const shelf = this.shelves.get(text.charAt(0));
    if (!prefix && !composing) return [shelf?.get(text) ?? []];
    const found: number[][] = [];
    if (composing && text.length === 1) {
      for (const [first, terms] of this.shelves) {
        if (leadsTo(text, first)) for (const holders of terms.values()) found.push(holders);
      }
    } else {
      shelf?.forEach((holders, term) => {
        if (fits(wanted, term)) found.push(holders);
      });
    }
    return found;
  }
}
