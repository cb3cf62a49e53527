import { afterEach, expect, test, vi } from "vitest";
import { Unreachable, writeNow } from "./http";

afterEach(() => vi.unstubAllGlobals());

/** Answers each request in turn, where null loses the answer. Gives the keys that were sent. */
function hubThatAnswers(...answers: (Response | null)[]) {
  const keys: (string | null)[] = [];
  vi.stubGlobal("fetch", async (_: string, init: RequestInit) => {
    keys.push(new Headers(init.headers).get("Idempotency-Key"));
    return answers.shift() ?? Promise.reject(new TypeError("Failed to fetch"));
  });
  return keys;
}

test("a write keeps its key after a lost answer, and only then", async () => {
  const keys = hubThatAnswers(null, Response.json({}), Response.json({}));
  const comment = () => writeNow("add_comment", { issue: "A-1", body: "Again" });
  await expect(comment()).rejects.toThrow(Unreachable);
  await comment();
  await comment();
  expect(keys[1]).toBe(keys[0]);
  expect(keys[2]).not.toBe(keys[0]);
});

test("a refusal has the hub's sentence and status", async () => {
  hubThatAnswers(Response.json({ error: "The title cannot be empty." }, { status: 400 }));
  const refusal = { message: "The title cannot be empty.", status: 400 };
  await expect(writeNow("create_issue", { title: "" })).rejects.toMatchObject(refusal);
});
