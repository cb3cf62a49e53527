/** Cuts text into terms exactly as the hub's `search/terms.py` does, which says why. */

const MAX_TERM = 40;
const MAX_QUERY_TERMS = 32;

const PAIRED =
  "\u0e01-\u0e3a\u0e40-\u0e4e\u1100-\u11ff\u3005-\u3007\u3041-\u3096\u309d\u309e\u30a1-\u30fa\u30fc-\u30fe" +
  "\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7a3\uf900-\ufaff\u{20000}-\u{3ffff}";
const RUN = new RegExp(
  `([${PAIRED}]+)|[[\\p{L}\\p{N}]--[${PAIRED}]][[\\p{L}\\p{N}\\p{M}]--[${PAIRED}]]*`,
  "gv",
);
const IGNORED = /\u00ad|[\u0300-\u036f]|[\ufe00-\ufe0f]|[\u{e0100}-\u{e01ef}]/gu;
const NOT_ASCII = /\P{ASCII}/u;

export type Wanted = {
  text: string;
  prefix: boolean;
  /** Its last syllable is still being typed. */
  composing?: boolean;
};

export function fold(text: string): string {
  if (!NOT_ASCII.test(text)) return text.toLowerCase();
  const bare = text.normalize("NFKD").toLowerCase().replace(IGNORED, "");
  return bare.normalize("NFC").replaceAll("ς", "σ").replaceAll("ß", "ss");
}

export function terms(text: string): Set<string> {
  const found = new Set<string>();
  eachTerm(fold(text), (term) => found.add(term));
  return found;
}

export function eachTerm(folded: string, visit: (term: string, start: number) => void) {
  for (const { 0: run, 1: paired, index } of folded.matchAll(RUN)) {
    if (!paired) {
      visit(shortened(run), index);
      continue;
    }
    let start = index;
    [...run].forEach((character, at, all) => {
      visit(character + (all[at + 1] ?? ""), start);
      start += character.length;
    });
  }
}

/** What a text must hold to match. The last word may be unfinished. */
export function wantedBy(query: string): Wanted[] {
  const wanted = [...fold(query).matchAll(RUN)].flatMap(([run, paired], at, runs) => {
    if (!paired) return { text: shortened(run), prefix: at === runs.length - 1 };
    const characters = [...run];
    if (characters.length === 1) return { text: run, prefix: true };
    return characters.slice(1).map((second, first) => ({ text: characters[first] + second, prefix: false }));
  });
  const distinct = new Map(wanted.map((one) => [`${one.text} ${one.prefix}`, one]));
  return [...distinct.values()].slice(0, MAX_QUERY_TERMS);
}

function shortened(word: string): string {
  return word.length > MAX_TERM ? [...word].slice(0, MAX_TERM).join("") : word;
}
