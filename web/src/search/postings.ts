import { leadsTo } from "./hangul";
import { eachTerm, fold, terms, type Wanted } from "./terms";

export function fits({ text, prefix, composing }: Wanted, term: string): boolean {
  return composing ? leadsTo(text, term) : prefix ? term.startsWith(text) : term === text;
}

/** Which documents, by number, hold each term. */
export class Postings {
  private holders = new Map<string, number[]>();
  /** The same lists by their term's first character, so that a prefix has few to look through. */
  private shelves = new Map<string, Map<string, number[]>>();

  add(document: number, text: string) {
    eachTerm(fold(text), (term) => {
      const holders = this.holders.get(term) ?? this.shelve(term);
      if (holders.at(-1) !== document) holders.push(document);
    });
  }

  remove(document: number, text: string) {
    for (const term of terms(text)) {
      const holders = this.holders.get(term) ?? [];
      holders.splice(holders.lastIndexOf(document), 1);
      if (holders.length) continue;
      this.holders.delete(term);
      this.shelves.get(term.charAt(0))?.delete(term);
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

  private shelve(term: string): number[] {
    const holders: number[] = [];
    const shelf = this.shelves.get(term.charAt(0)) ?? new Map<string, number[]>();
    this.shelves.set(term.charAt(0), shelf.set(term, holders));
    this.holders.set(term, holders);
    return holders;
  }

  private holdersOf(wanted: Wanted): number[][] {
    const { text, prefix, composing } = wanted;
    if (!prefix && !composing) return [this.holders.get(text) ?? []];
    const found: number[][] = [];
    if (composing && text.length === 1) {
      for (const [first, shelf] of this.shelves) {
        if (leadsTo(text, first)) for (const holders of shelf.values()) found.push(holders);
      }
    } else {
      this.shelves.get(text.charAt(0))?.forEach((holders, term) => {
        if (fits(wanted, term)) found.push(holders);
      });
    }
    return found;
  }
}
