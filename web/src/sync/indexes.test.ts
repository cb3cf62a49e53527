import { expect, test } from "vitest";
import { applyChanges, EMPTY } from "./replica";
import { changesOf, seeded } from "./samples";
import type { Issue } from "./types";
import { allLabels, boardOrder, issuesByKey, issuesByStatus } from "./views";

test("tables and indexes that follow changes equal what is worked out from scratch", () => {
  const pick = seeded(1);
  const ids = Array.from({ length: 1500 }, (_, number) => String(number).padStart(4, "0"));
  const issue = (id: string): Partial<Issue> => ({
    id,
    key: `${pick(["A", "B"])}-${id}`,
    created_at: id,
    status: pick(["todo", "done", "blocked"] as const),
    priority: pick(["high", "none"] as const),
    labels: pick([[], ["x"], [`only ${id}`, "x"]]),
  });
  const start = changesOf({ issues: ids.slice(0, 1100).map(issue) });
  const versions = [
    { replica: applyChanges(EMPTY, start), plain: new Map(start.issues.map((i) => [i.id, i])) },
  ];
  const names = (issues: Iterable<Issue> = []) => Array.from(issues, (i) => i.key + i.priority);

  for (let step = 0; step < 60; step++) {
    // From any earlier version, as when an edit is laid over the hub's records and taken off again.
    const from = pick(versions);
    const changes = changesOf({ issues: [issue(pick(ids)), issue(pick(ids))], removed: [pick(ids)] });
    const replica = applyChanges(from.replica, changes);
    const plain = new Map([...from.plain, ...changes.issues.map((i) => [i.id, i] as const)]);
    for (const id of changes.removed) plain.delete(id);
    versions.push({ replica, plain });

    const all = [...plain.values()].sort(boardOrder);
    expect([replica.issues.size, issuesByKey(replica).size]).toEqual([plain.size, plain.size]);
    expect(all.every((i) => replica.issues.get(i.id) === i && issuesByKey(replica).get(i.key) === i)).toBe(
      true,
    );
    expect(names(issuesByStatus(replica).get("done"))).toEqual(names(all.filter((i) => i.status === "done")));
    expect(allLabels(replica)).toEqual([...new Set(all.flatMap((i) => i.labels))].sort());
  }
});

test("a change leaves the lists of other groups as they are", () => {
  const issues = changesOf({
    issues: [
      { id: "a", status: "todo" },
      { id: "b", status: "done" },
    ],
  });
  const before = applyChanges(EMPTY, issues);
  const done = issuesByStatus(before).get("done");
  const after = applyChanges(before, changesOf({ issues: [{ id: "a", status: "blocked" }] }));
  expect(issuesByStatus(after).get("done")).toBe(done);
  expect([...issuesByStatus(after).keys()]).toEqual(["done", "blocked"]);
});
