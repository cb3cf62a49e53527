/** Hangul is typed a letter at a time, so on the way to 로그인 a field holds ㄹ, 로, 록, 로그, 로긍 and 로그이. */

import { fold, type Wanted, wantedBy } from "./terms";

const UNFINISHED = /[\u1100-\u1112가-힣]$/;
const FIRST_FINAL = 0x11a8;
/** Each final consonant as the keys that type it, in Unicode's order. */
const FINALS =
  "ㄱ ㄲ ㄱㅅ ㄴ ㄴㅈ ㄴㅎ ㄷ ㄹ ㄹㄱ ㄹㅁ ㄹㅂ ㄹㅅ ㄹㅌ ㄹㅍ ㄹㅎ ㅁ ㅂ ㅂㅅ ㅅ ㅆ ㅇ ㅈ ㅊ ㅋ ㅌ ㅍ ㅎ"
    .normalize("NFKD")
    .split(" ");
const KEYS = new Map([
  ...FINALS.map((keys, at) => [String.fromCharCode(FIRST_FINAL + at), keys] as const),
  ...["ㅘㅗㅏ", "ㅙㅗㅐ", "ㅚㅗㅣ", "ㅝㅜㅓ", "ㅞㅜㅔ", "ㅟㅜㅣ", "ㅢㅡㅣ"]
    .map((vowels) => vowels.normalize("NFKD"))
    .map((vowels) => [vowels.charAt(0), vowels.slice(1)] as const),
]);
const spelt = new Map<string, string>();

function keysOf(character: string): string {
  let keys = spelt.get(character);
  if (keys === undefined) {
    keys = [...character.normalize("NFD")].map((letter) => KEYS.get(letter) ?? letter).join("");
    spelt.set(character, keys);
  }
  return keys;
}

/** Whether more keys can turn the last character of `typed` into the one that `term` has in its place. */
export function leadsTo(typed: string, term: string): boolean {
  const last = typed.length - 1;
  return (
    term.startsWith(typed.slice(0, last)) && keysOf(term.charAt(last)).startsWith(keysOf(typed.charAt(last)))
  );
}

/** What a query that ends in Hangul may be on its way to. */
export function continuations(query: string): Wanted[][] {
  const typed = fold(query);
  if (!UNFINISHED.test(typed)) return [];
  return [typed, ...withFinalMovedOn(typed)].map((text) =>
    wantedBy(text).map((wanted, at, all) => ({
      ...wanted,
      composing: at === all.length - 1 && text.endsWith(wanted.text),
    })),
  );
}

/** A final consonant may turn out to start the next syllable: 록 becomes 로ㄱ, and 닭 becomes 달ㄱ. */
function withFinalMovedOn(typed: string): string[] {
  const letters = typed.normalize("NFD");
  const keys = FINALS[letters.charCodeAt(letters.length - 1) - FIRST_FINAL];
  if (!keys) return [];
  const kept = keys.length > 1 ? String.fromCharCode(FIRST_FINAL + FINALS.indexOf(keys.charAt(0))) : "";
  return [(letters.slice(0, -1) + kept + keys.slice(-1)).normalize("NFC")];
}
