import { expect, test } from "vitest";
import type { RunEvent } from "../sync/types";
import { TranscriptRows } from "./transcriptRows";

function rowsOf(...events: Partial<RunEvent>[]) {
  return new TranscriptRows().add(events as RunEvent[]);
}

function textsOf(...pieces: string[]) {
  const rows = new TranscriptRows().add(pieces.map((text, seq) => ({ type: "text", text, seq, at: "" })));
  return rows.map((row) => (row.type === "text" ? row.text : ""));
}

test("pieces join with their own kind, also across a usage event", () => {
  const rows = rowsOf(
    { type: "thinking", text: "Hm" },
    { type: "thinking", text: "m." },
    { type: "text", text: "Do" },
    { type: "usage" },
    { type: "text", text: "ne." },
  );
  expect(rows).toEqual([
    { id: 0, type: "thinking", text: "Hmm." },
    { id: 1, type: "text", text: "Done." },
  ]);
});

test("a result goes to its own tool call, and an outcome ends those that have none", () => {
  const rows = rowsOf(
    { type: "tool_use", id: "a" },
    { type: "tool_use", id: "b" },
    { type: "tool_result", id: "a", output: "first" },
    { type: "outcome", state: "cancelled" },
  );
  expect(rows).toMatchObject([
    { result: { output: "first" }, over: true },
    { result: undefined, over: true },
    { state: "cancelled" },
  ]);
});

test("a prompt that is not its attempt's first is set apart, also in the middle of a sentence", () => {
  const rows = rowsOf(
    { type: "started" },
    { type: "prompt" },
    { type: "text", text: "Be" },
    { type: "prompt" },
    { type: "text", text: "fore" },
    { type: "started" },
    { type: "prompt" },
  );
  expect(rows).toMatchObject([
    {},
    { first: true },
    { text: "Be" },
    { first: false },
    { text: "fore" },
    {},
    { first: true },
  ]);
});

test.each([
  ["many lines", Array.from({ length: 50_000 }, (_, number) => `line ${number}\n`)],
  ["one endless word", [`x${"😀".repeat(20_000)}`]],
])("%s: cut into short rows, with nothing lost", (_, pieces) => {
  const texts = textsOf(...pieces);
  expect(texts.join("")).toBe(pieces.join(""));
  expect(texts.every((text) => text.length <= 2000 && text.isWellFormed())).toBe(true);
});

test("a code block goes on in the next row, and ends where it ended", () => {
  const texts = textsOf(`\`\`\`js\n${"code();\n".repeat(300)}\`\`\`\n${"Prose.\n".repeat(300)}`);
  expect(texts.map((text) => text.split("\n")[0])).toEqual(["```js", "```", "Prose."]);
});
