/** Shows where a text matches, in the text as it was written. */

import { fits } from "./postings";
import { eachTerm, fold, type Wanted } from "./terms";

const LEAD = 30;
const LENGTH = 160;
const STRETCH = /.{1,1000}\S{0,100}/gsu;

export type Part = { text: string; matches: boolean };

/** One line around the first match. Empty if there is none. */
export function snippet(whole: string, wanted: Wanted[]): Part[] {
  const text = whole.replace(/\s{2,}|[^\S ]/g, " ").trim();
  for (const { 0: stretch, index } of text.matchAll(STRETCH)) {
    const folded = fold(stretch);
    const [span] = wanted.some((one) => one.composing || folded.includes(one.text))
      ? spans(folded, wanted)
      : [];
    if (!span) continue;
    const first = index + unfolded(stretch, span[0]);
    const from = Math.max(0, first - LEAD);
    const start = from && from + text.slice(from, first).indexOf(" ") + 1;
    const end = start + LENGTH;
    const line = text.slice(start, end).replace(/\p{Surrogate}/gu, "");
    return marked((start ? "…" : "") + line + (end < text.length ? "…" : ""), wanted);
  }
  return [];
}

export function marked(line: string, wanted: Wanted[]): Part[] {
  const parts: Part[] = [];
  let done = 0;
  for (const [from, to] of spans(fold(line), wanted)) {
    const start = Math.max(done, unfolded(line, from));
    // One character can fold to several, as a ligature does.
    const end = Math.max(unfolded(line, to), unfolded(line, to - 1) + 1);
    parts.push(
      { text: line.slice(done, start), matches: false },
      { text: line.slice(start, end), matches: true },
    );
    done = end;
  }
  return [...parts, { text: line.slice(done), matches: false }].filter((part) => part.text);
}

function spans(folded: string, wanted: Wanted[]): [number, number][] {
  const found: [number, number][] = [];
  eachTerm(folded, (term, start) => {
    const length = Math.max(...wanted.map((one) => (fits(one, term) ? one.text.length : 0)));
    if (length <= 0) return;
    const last = found.at(-1);
    if (last && start <= last[1]) last[1] = start + length;
    else found.push([start, start + length]);
  });
  return found;
}

/** Where the character starts that is at `offset` once the text is folded. */
function unfolded(text: string, offset: number): number {
  let [low, high] = [0, text.length];
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if (fold(text.slice(0, middle)).length > offset) high = middle - 1;
    else low = middle;
  }
  return low;
}
