import { t } from "@lingui/core/macro";
import type { RunEvent } from "../sync/types";

type EventOf<Type> = Extract<RunEvent, { type: Type }>;

export type Row = { id: number } & (
  | { type: "text" | "thinking" | "question" | "note"; text: string }
  | { type: "prompt"; text: string; first: boolean }
  | ({ type: "started" } & Pick<EventOf<"started">, "sandbox" | "payer">)
  | ({ type: "permission" } & Pick<EventOf<"permission">, "tool" | "summary" | "input">)
  | ({ type: "verdict"; summary: string } & Pick<EventOf<"verdict">, "allowed" | "by">)
  | {
      type: "tool";
      name: string;
      summary: string;
      input: string;
      result?: EventOf<"tool_result">;
      over: boolean;
    }
  | ({ type: "outcome" } & Pick<EventOf<"outcome">, "state" | "message">)
);

/** Long text is cut into rows, so that a new piece redraws one short row and the list stays virtual. */
const ROW_CHARACTERS = 2000;
const FENCE = /^ {0,3}(`{3,}|~{3,})(.*)$/;

/** Folds a run's events into the rows of its transcript. A row that changes is replaced, never edited. */
export class TranscriptRows {
  lastSeq = 0;
  private readonly rows: Row[] = [];
  private readonly unanswered = new Map<string, number>();
  private readonly requestSummaries = new Map<string, string>();
  private prompted = false;

  add(events: RunEvent[]): Row[] {
    for (const event of events) {
      this.addOne(event);
      this.lastSeq = event.seq;
    }
    return [...this.rows];
  }

  private addOne(event: RunEvent) {
    const id = this.rows.length;
    switch (event.type) {
      case "text":
      case "thinking":
        return this.addPiece(event.type, event.text);
      case "tool_use": {
        const { name, summary, input } = event;
        this.unanswered.set(event.id, id);
        return this.rows.push({ id, type: "tool", name, summary, input, over: false });
      }
      case "tool_result":
        if (this.unanswered.has(event.id)) return this.endTool(event.id, event);
        return this.rows.push({
          id,
          type: "tool",
          name: t`Result`,
          summary: "",
          input: "",
          result: event,
          over: true,
        });
      case "started":
        this.prompted = false;
        return this.rows.push({ ...event, id });
      case "prompt": {
        const first = !this.prompted;
        this.prompted = true;
        return this.rows.push({ ...event, id, first });
      }
      case "permission":
        this.requestSummaries.set(event.id, event.summary || event.tool);
        return this.rows.push({ ...event, id });
      case "verdict":
        return this.rows.push({ ...event, id, summary: this.requestSummaries.get(event.id) ?? "" });
      case "outcome":
        for (const tool of this.unanswered.keys()) this.endTool(tool);
        return this.rows.push({ id, type: "outcome", state: event.state, message: event.message });
      case "usage":
        return; // The run's record has the total.
      default:
        return this.rows.push({ id, type: event.type, text: event.text });
    }
  }

  private endTool(tool: string, result?: EventOf<"tool_result">) {
    const row = this.rows[this.unanswered.get(tool) ?? -1];
    if (row?.type === "tool") this.rows[row.id] = { ...row, result, over: true };
    this.unanswered.delete(tool);
  }

  private addPiece(type: "text" | "thinking", piece: string) {
    const last = this.rows.at(-1);
    let text = piece;
    if (last?.type === type) {
      text = last.text + piece;
      this.rows.pop();
    }
    while (type === "text" && text.length > ROW_CHARACTERS) {
      const [head, rest] = cut(text);
      this.rows.push({ id: this.rows.length, type, text: head });
      text = rest;
    }
    this.rows.push({ id: this.rows.length, type, text });
  }
}

/** Cuts at the best break in the second half of a row. A code block that is cut goes on in the rest. */
function cut(text: string): [string, string] {
  const breaks = ["\n\n", "\n", " "].map((mark) => text.lastIndexOf(mark, ROW_CHARACTERS - 2) + mark.length);
  const splitsPair = (text.codePointAt(ROW_CHARACTERS - 1) ?? 0) > 0xffff;
  const at = breaks.find((place) => place > ROW_CHARACTERS / 2) ?? ROW_CHARACTERS - Number(splitsPair);
  const head = text.slice(0, at);
  const fence = openFence(head);
  return [head, (fence ? `${fence}\n` : "") + text.slice(at)];
}

function openFence(text: string): string {
  let open = "";
  for (const line of text.split("\n")) {
    const [, fence, after] = FENCE.exec(line) ?? [];
    if (!fence) continue;
    // The limit keeps what a cut adds far shorter than what it takes away.
    if (!open) open = fence.slice(0, 20);
    else if (fence.startsWith(open) && !after?.trim()) open = "";
  }
  return open;
}
