import { expect, test } from "vitest";
import { replicaOf } from "../sync/samples";
import type { Run } from "../sync/types";
import { activities } from "./activity";

const runs: Partial<Run>[] = [
  { id: "1", issue: "A-1", state: "running", agent: "ada", runner: "desk" },
  { id: "2", issue: "A-2", state: "queued", turn_at: "12:05" },
  { id: "3", issue: "A-3", state: "queued", turn_at: "12:01" },
  { id: "4", issue: "A-1", state: "queued", turn_at: "12:00" },
  { id: "5", issue: "A-4", state: "succeeded" },
];

function words(online: boolean, slots: number) {
  const replica = replicaOf({ runs, runners: [{ id: "r", name: "desk", online, slots }] });
  return Object.fromEntries([...activities(replica)].map(([issue, { text }]) => [issue, text]));
}

test("a queued run says its place, not counting runs that wait for their own issue", () => {
  expect(words(true, 1)).toEqual({
    "A-1": "ada is working",
    "A-2": "Waiting for a free slot, 1 ahead",
    "A-3": "Waiting for a free slot, next in line",
  });
});

test("a run with a free slot is starting", () => {
  expect(words(true, 2)["A-3"]).toBe("Starting");
});

test("nothing claims to be at work while the runner is offline", () => {
  expect(words(false, 2)).toEqual({
    "A-1": "Waiting for its runner to return",
    "A-2": "Waiting for a runner",
    "A-3": "Waiting for a runner",
  });
});
