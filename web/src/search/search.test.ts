import { expect, test } from "vitest";
import vectors from "../../../tests/search/vectors.json";
import { Catalog } from "./catalog";
import { marked, type Part, snippet } from "./snippets";
import { terms, wantedBy } from "./terms";

const FORMS = ["NFC", "NFD"];

const spelt = (query: string) => wantedBy(query).map(({ text, prefix }) => text + (prefix ? "*" : ""));
const bracketed = (parts: Part[]) =>
  parts.map(({ text, matches }) => (matches ? `[${text}]` : text)).join("");
const numbers = (catalog: Catalog, query: string) =>
  catalog.search(query, 100).map((hit) => Number(hit.issue));

function randomTexts(): string[] {
  const alphabet = [...vectors.random.alphabet];
  let state = vectors.random.seed;
  function below(limit: number) {
    state = (state * 48271) % 2147483647;
    return state % limit;
  }
  const text = () => Array.from({ length: below(24) }, () => alphabet[below(alphabet.length)]).join("");
  return Array.from({ length: vectors.random.texts }, text);
}

function file(catalog: Catalog, number: number, title: string, text = "") {
  catalog.set("issues", `${number}`, { id: `${number}`, subject: `APP-${number}`, title, text });
}

test.each(FORMS)("the shared vectors, in %s", (form) => {
  for (const [text, expected] of vectors.terms as [string, string[]][]) {
    expect([...terms(text.normalize(form))]).toEqual(expected);
  }
  for (const [query, expected] of vectors.wanted as [string, string[]][]) {
    expect(spelt(query.normalize(form))).toEqual(expected);
  }
  for (const [text, query, expected] of vectors.snippets as [string, string, string][]) {
    expect(bracketed(snippet(text.normalize(form), wantedBy(query)))).toBe(expected.normalize(form));
  }
  const catalog = new Catalog();
  vectors.issues.forEach(({ title, body, labels = [], comments = [] }, at) => {
    file(catalog, at + 1, title, [body.normalize("NFD"), ...labels].join("\n"));
    for (const text of comments)
      catalog.set("comments", text, { id: text, subject: `APP-${at + 1}`, title: "", text });
  });
  for (const [query, expected] of vectors.searches as [string, number[]][]) {
    expect(numbers(catalog, query.normalize(form)), query).toEqual(expected);
  }
});

test("random texts give the terms that they give in the hub", async () => {
  const lines = randomTexts().map((text) => [...terms(text), ...spelt(text)].join(" "));
  const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(lines.join("\n")));
  const hex = [...new Uint8Array(digest)].map((byte) => byte.toString(16).padStart(2, "0")).join("");
  expect(hex).toBe(vectors.random.sha256);
});

test("marking changes no text, and splits no character", () => {
  for (const text of randomTexts()) {
    const parts = marked(text, wantedBy(text)).map((part) => part.text);
    expect(parts.join("")).toBe(text);
    expect(parts.filter((part) => !part.isWellFormed())).toEqual([]);
  }
});

test("after random edits and removals, the index answers as a new one does", () => {
  const texts = randomTexts().slice(0, 600);
  const [edited, fresh] = [new Catalog(), new Catalog()];
  texts.forEach((text, at) => {
    file(edited, at % 50, text, texts[at + 1]);
    if (at % 7 === 0) edited.set("issues", `${at % 50}`);
    else if (at >= 550) file(fresh, at % 50, text, texts[at + 1]);
  });
  const queries = texts.map((text) => text.slice(0, 2));
  expect(queries.filter((query) => numbers(fresh, query).length).length).toBeGreaterThan(200);
  for (const query of queries) expect(edited.search(query, 100)).toEqual(fresh.search(query, 100));
});

test.each([
  ["로그인 화면", "ㄹ|로|록|로그|로긍|로그이|로그인|로그인 ㅎ|로그인 호|로그인 화|로그인 홤|로그인 화며"],
  ["닭고기", "ㄷ|다|달|닭|닭ㄱ|닭고|닭곡"],
  ["달기", "달|닭|달기"],
])("every step of typing %s finds it", (title, steps) => {
  const catalog = new Catalog();
  file(catalog, 1, title);
  file(catalog, 2, "수정 사항");
  for (const typed of steps.split("|")) expect(numbers(catalog, typed), typed).toEqual([1]);
});

test("Hangul as it stands comes before what it may become, and a space finishes it", () => {
  const catalog = new Catalog();
  file(catalog, 1, "간식", "사과 한 개");
  file(catalog, 2, "사관 학교");
  expect(catalog.search("사과", 9).map((hit) => bracketed(hit.title))).toEqual(["간식", "[사관] 학교"]);
  expect(numbers(catalog, "사과 ")).toEqual([1]);
});
