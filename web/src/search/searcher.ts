/** Keeps the worker's index in step with the replica, and asks it. */

import { t } from "@lingui/core/macro";
import { EMPTY, type RecordOf, type Replica } from "../sync/replica";
import { useReplica } from "../sync/store";
import type { Table } from "../sync/table";
import type { Document, Hit, Kind } from "./catalog";
import type { Message } from "./worker";

/** Few enough that copying them to the worker leaves a frame its time. */
const BATCH = 250;
const WORTH_WAITING_FOR = 1000;

class Searcher {
  private worker = new Worker(new URL("./worker.ts", import.meta.url), { type: "module" });
  private waiting: PromiseWithResolvers<Hit[]>[] = [];
  private caughtUpWith = EMPTY;
  private sending = Promise.resolve();
  private unsubscribe = useReplica.subscribe(() => this.catchUp());

  constructor(onBroken: () => void) {
    this.worker.onmessage = ({ data }) => this.waiting.shift()?.resolve(data);
    this.worker.onerror = () => {
      this.unsubscribe();
      this.worker.terminate();
      onBroken();
      for (const { reject } of this.waiting) reject(new Error(t`Search could not start. Reload the page.`));
    };
    this.catchUp();
  }

  get isBehind(): boolean {
    const size = ({ issues, comments }: Replica) => issues.size + comments.size;
    return size(useReplica.getState()) - size(this.caughtUpWith) > WORTH_WAITING_FOR;
  }

  async search(query: string, limit: number): Promise<Hit[]> {
    await this.sending;
    return this.ask({ do: "search", query, limit });
  }

  private catchUp() {
    this.sending = this.sending.then(async () => {
      const [before, after] = [this.caughtUpWith, useReplica.getState()];
      await this.send("issues", before.issues, after.issues, issueDocument);
      await this.send("comments", before.comments, after.comments, commentDocument);
      this.caughtUpWith = after;
    });
    this.sending.catch(() => {}); // whoever searches is told
  }

  private async send<R extends { id: string }>(
    kind: Kind,
    before: Table<R>,
    after: Table<R>,
    documentOf: (record: R) => Document,
  ) {
    if (before === after) return;
    const changes = after.changesSince(before);
    if (!changes) await this.ask({ do: "clear", kind });
    const records = changes?.map(([was, is]) => (is ?? was) as R) ?? [...after.values()];
    for (let first = 0; first < records.length; first += BATCH) {
      const documents = records
        .slice(first, first + BATCH)
        .map((record): [string, Document?] => [
          record.id,
          after.has(record.id) ? documentOf(record) : undefined,
        ]);
      await this.ask({ do: "set", kind, documents });
    }
  }

  private ask(message: Message): Promise<Hit[]> {
    const answer = Promise.withResolvers<Hit[]>();
    this.waiting.push(answer);
    this.worker.postMessage(message);
    return answer.promise;
  }
}

function issueDocument({ id, key, title, body, labels }: RecordOf<"issues">): Document {
  return { id, subject: key, title, text: [body, ...labels].join(" #") };
}

function commentDocument({ id, issue, body }: RecordOf<"comments">): Document {
  return { id, subject: issue, title: "", text: body };
}

let running: Searcher | undefined;

export function searcher(): Searcher {
  running ??= new Searcher(() => {
    running = undefined;
  });
  return running;
}
