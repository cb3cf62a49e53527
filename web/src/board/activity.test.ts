import { expect, test } from "vitest";
import { replicaOf } from "../sync/samples";
import type { Request, Run, Runner } from "../sync/types";
import { activities, runActivities } from "./activity";

const queue: Partial<Run>[] = [
  { issue: "A-1", state: "running" },
  { issue: "A-2", state: "queued", turn_at: "12:05" },
  { issue: "A-3", state: "queued", turn_at: "12:01" },
  { issue: "A-1", state: "queued", turn_at: "12:00" },
  { issue: "A-4", state: "succeeded" },
];

function scene(runs: Partial<Run>[], runner: Partial<Runner> = {}) {
  return replicaOf({
    runs: runs.map((run, index) => ({ id: `${index}`, agent: "ada", runner: "desk", requests: [], ...run })),
    runners: [{ id: "r", name: "desk", online: true, slots: 1, ...runner }],
  });
}

function onCards(runs: Partial<Run>[], runner?: Partial<Runner>) {
  return Object.fromEntries([...activities(scene(runs, runner))].map(([issue, { text }]) => [issue, text]));
}

function ofRuns(...runs: Partial<Run>[]) {
  return [...runActivities(scene(runs)).values()].map(({ text }) => text);
}

test("a queued run says its place, not counting runs that wait for their own issue", () => {
  expect(onCards(queue)).toEqual({
    "A-1": "ada is working",
    "A-2": "Waiting for a free slot, 1 ahead",
    "A-3": "Waiting for a free slot, next in line",
  });
  expect(ofRuns(...queue)[3]).toBe("Waiting for ada to finish on this issue");
});

test("a run with a free slot is starting, unless the machine lacks room", () => {
  expect(onCards(queue, { slots: 2 })["A-3"]).toBe("Starting");
  expect(onCards(queue, { slots: 2, room: { agents: 1, lacks: "memory" } })["A-3"]).toBe(
    "Waiting for free memory, next in line",
  );
});

test("nothing claims to be at work while the runner is offline", () => {
  expect(onCards(queue, { online: false })).toEqual({
    "A-1": "Waiting for its runner to return",
    "A-2": "Waiting for a runner",
    "A-3": "Waiting for a runner",
  });
});

test("a run that waits to try again is not in line", () => {
  const due_at = "2020-01-15T12:00:00Z";
  const cards = onCards([
    ...queue,
    { issue: "A-5", state: "queued", turn_at: "11:00", due_at, reason: "Busy." },
  ]);
  expect(cards["A-3"]).toBe("Waiting for a free slot, next in line");
  expect(cards["A-5"]).toMatch(/^Tries again on .+ at .+\. Busy\.$/);
});

test("a person's session holds its issue, and no slot", () => {
  const opened: Partial<Run> = { issue: "A-1", cause: "opened" };
  expect(
    ofRuns({ issue: "A-1", state: "running", pausing: "opened" }, { ...opened, state: "queued" }),
  ).toEqual([
    "ada is pausing, so that a person can have the session",
    "Waiting for ada to finish on this issue",
  ]);
  expect(
    ofRuns(
      { ...opened, state: "running" },
      { issue: "A-1", state: "queued" },
      { issue: "A-2", state: "queued" },
    ),
  ).toEqual(["A person has ada's session", "Waiting for a person to hand the session back", "Starting"]);
});

test("an open request goes before all else on its card, until it is answered or the run stops", () => {
  const asking = (allowed: boolean | null) => [{ allowed } as Request];
  expect(
    onCards([
      { issue: "A-1", state: "running", agent: "bob" },
      { issue: "A-1", state: "waiting", requests: asking(null) },
      { issue: "A-2", state: "running", requests: asking(true) },
      { issue: "A-3", state: "running", requests: asking(null), stopping: true },
    ]),
  ).toEqual({ "A-1": "ada asks for permission", "A-2": "ada is working", "A-3": "ada is stopping" });
});
