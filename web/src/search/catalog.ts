/** The index and its ranking, which is that of the hub's `search_issues`. It lives in a worker. */

import { continuations } from "./hangul";
import { Postings } from "./postings";
import { marked, type Part, snippet } from "./snippets";
import { fold, type Wanted, wantedBy } from "./terms";

export type Kind = "issues" | "comments";
/** `subject` is the key of the issue that a match leads to. */
export type Document = { id: string; subject: string; title: string; text: string };
export type Hit = { issue: string; comment?: string; title: Part[]; snippet: Part[] };

const KEY = /^(?:([a-z][a-z0-9]*)-|#)?([0-9]+)$/;

class Collection {
  private numbers = new Map<string, number>();
  private documents: (Document | undefined)[] = [];
  private titles = new Postings();
  private everywhere = new Postings();

  /** Without a document, removes it. Gives the one that was there. */
  set(id: string, document?: Document): Document | undefined {
    const number = this.numbers.get(id) ?? this.documents.length;
    const before = this.documents[number];
    this.numbers.set(id, number);
    this.documents[number] = document;
    if (before?.title === document?.title && before?.text === document?.text) return before;
    if (before) this.post("remove", number, before);
    if (document) this.post("add", number, document);
    return before;
  }

  *newestFirst(wanted: Wanted[], where: "titles" | "everywhere"): Generator<[Document, Wanted[]]> {
    for (const number of this[where].matching(wanted, this.documents.length)) {
      const document = this.documents[number];
      if (document) yield [document, wanted];
    }
  }

  private post(change: "add" | "remove", number: number, { title, text }: Document) {
    this.titles[change](number, title);
    this.everywhere[change](number, `${title}\n${text}`);
  }
}

export class Catalog {
  private collections = { issues: new Collection(), comments: new Collection() };
  private issues = new Map<string, Document>();
  private projects = new Set<string>();

  set(kind: Kind, id: string, document?: Document) {
    const before = this.collections[kind].set(id, document);
    if (kind !== "issues") return;
    if (before && this.issues.get(before.subject) === before) this.issues.delete(before.subject);
    if (!document) return;
    this.issues.set(document.subject, document);
    if (document.subject.includes("-")) this.projects.add(document.subject.replace(/-.*/, ""));
  }

  clear(kind: Kind) {
    this.collections[kind] = new Collection();
    if (kind !== "issues") return;
    this.issues.clear();
    this.projects.clear();
  }

  search(query: string, limit: number): Hit[] {
    const hits = new Map<string, Hit>();
    for (const [document, wanted] of this.ranked(query)) {
      const issue = this.issues.get(document.subject);
      if (!issue || hits.has(issue.id)) continue;
      hits.set(issue.id, {
        issue: issue.id,
        comment: document === issue ? undefined : document.id,
        title: marked(issue.title, wanted),
        snippet: snippet(document.text, wanted),
      });
      if (hits.size === limit) break;
    }
    return [...hits.values()];
  }

  private *ranked(query: string): Generator<[Document, Wanted[]]> {
    const { issues, comments } = this.collections;
    const wanted = wantedBy(query);
    for (const issue of this.namedBy(query)) yield [issue, wanted];
    const whole = wanted.map(({ text }) => ({ text, prefix: false }));
    yield* issues.newestFirst(whole, "titles");
    for (const reading of [wanted, ...continuations(query)]) {
      yield* issues.newestFirst(reading, "titles");
      yield* issues.newestFirst(reading, "everywhere");
      yield* comments.newestFirst(reading, "everywhere");
    }
  }

  private namedBy(query: string): Document[] {
    const [, project, number] = KEY.exec(fold(query).trim()) ?? [];
    const projects = project ? [project.toUpperCase()] : [...this.projects].reverse();
    return number ? projects.flatMap((prefix) => this.issues.get(`${prefix}-${number}`) ?? []) : [];
  }
}
