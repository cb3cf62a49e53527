import { expect, test } from "vitest";
import { applyChanges, view } from "./replica";
import { changesOf, replicaOf } from "./samples";

const before = replicaOf({ issues: [{ id: "a" }, { id: "b" }], members: [{ id: "m" }] });

test("the last version of a record wins, and keeps its place", () => {
  const issues = [{ id: "c" }, { id: "a", title: "one" }, { id: "a", title: "two" }];
  const after = applyChanges(before, changesOf({ cursor: 7, issues }));
  expect([...after.issues.values()]).toEqual([{ id: "a", title: "two" }, { id: "b" }, { id: "c" }]);
  expect(after.cursor).toBe(7);
  expect(before.issues.size).toBe(2);
});

test("a record that changed and was removed in one page is gone", () => {
  const after = applyChanges(before, changesOf({ issues: [{ id: "c" }], removed: ["a", "c"] }));
  expect([...after.issues.keys()]).toEqual(["b"]);
});

test("a view is worked out again only when one of its kinds changes", () => {
  const ids = view(["members"], ({ members }) => [...members.keys()]);
  const first = ids(before);
  expect(ids(applyChanges(before, changesOf({ issues: [{ id: "c" }], removed: ["a"] })))).toBe(first);
  expect(ids(applyChanges(before, changesOf({ members: [{ id: "n" }] })))).toEqual(["m", "n"]);
});
