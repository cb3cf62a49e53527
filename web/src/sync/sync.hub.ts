// These need a hub, so tests/web/test_convergence.py runs them.
import { afterEach, expect, test, vi } from "vitest";
import { Refusal } from "./http";
import { applyChanges, EMPTY } from "./replica";
import { Browser, callAs, pause, recordsOf, type Tab, TOKENS } from "./rig";
import { seeded } from "./samples";
import type { Comment, Issue } from "./types";

const SEEDS: number[] = JSON.parse(import.meta.env.VITE_SEEDS);
const hub = callAs(TOKENS[0]);
const browsers: Browser[] = [];

afterEach(() => {
  for (const browser of browsers.splice(0)) browser.close();
});

function until(check: () => unknown) {
  return vi.waitFor(check, { timeout: 20_000, interval: 20 });
}

async function inStep(...tabs: Tab[]) {
  await until(async () => {
    const state = recordsOf(applyChanges(EMPTY, await hub("get_state", {})));
    for (const tab of tabs) {
      expect(tab.unsent.waiting).toEqual([]);
      expect(recordsOf(tab.replica)).toEqual(state);
    }
  });
  await Promise.all(tabs.map((tab) => tab.sync.save()));
}

async function newTab(token?: string): Promise<Tab> {
  browsers.push(new Browser(token));
  const tab = await (browsers.at(-1) as Browser).open();
  await inStep(tab);
  return tab;
}

async function cutOff(tab: Tab) {
  tab.browser.setOnline(false);
  await until(() => expect(tab.session.connection).toBe("offline"));
}

async function stored({ storage }: Browser) {
  const connection = await storage();
  return JSON.stringify(
    await Promise.all([...connection.objectStoreNames].map((name) => connection.getAll(name))),
  );
}

/** Random edits to the issues of one test, each with a text that no other has. */
function editor(name: string, seed: number) {
  const pick = seeded(seed);
  const written = { titles: [] as string[], comments: [] as string[], bodies: new Set<string>() };
  let count = 0;
  const isOurs = (issue: Issue) => issue.title.startsWith(`${name} ${seed} `);

  async function edit(tab: Tab): Promise<string> {
    const text = `${name} ${seed} ${++count}`;
    const issues = [...tab.replica.issues.values()].filter(isOurs);
    const issue = pick(issues.toSorted((a, b) => a.title.localeCompare(b.title)));
    const labels = [pick(["bug", "UI", " two  words "]), pick(["bug", "docs"])];
    const priority = pick(["urgent", "low", "none"] as const);
    const status = pick(["backlog", "todo", "blocked", "done"] as const);
    const kind = issues.length
      ? pick(["file", "comment", "comment", "body", "body", "fields", "assign"])
      : "file";
    if (kind === "file") {
      written.titles.push(text);
      const parent = pick([undefined, issue?.key]);
      return (await tab.write("create_issue", { title: ` ${text} `, labels, priority, status, parent })).id;
    }
    const { key } = issue;
    if (kind === "comment") {
      written.comments.push(text);
      return (await tab.write("add_comment", { issue: key, body: text })).id;
    }
    if (kind === "body") {
      written.bodies.delete(issue.body); // whoever has seen a text may replace it
      written.bodies.add(text);
      await tab.write("update_issue", { key, body: text });
    } else if (kind === "assign") await tab.write("assign_issue", { key, assignee: tab.session.me });
    else
      await tab.write("update_issue", {
        key,
        ...pick([{ labels }, { priority }, { status }, { assignee: null }]),
      });
    return issue.id;
  }
  return { pick, written, edit, isOurs };
}

test.each(SEEDS)(
  "replicas converge, and no edit is lost, repeated or shown to vanish (seed %i)",
  async (seed) => {
    const { pick, written, edit, isOurs } = editor("chaos", seed);
    const first = await newTab();
    const tabs = [first, await first.browser.open(), await newTab(), await newTab(TOKENS[1])];
    const vanished: string[] = [];

    for (let step = 0; step < 80; step++) {
      const place = pick([0, 1, 2, 3]);
      const tab = tabs[place] as Tab;
      const event = pick(["edit", "edit", "edit", "edit", "network", "lose", "reload", "save", "wait"]);
      if (event === "network") tab.browser.setOnline(!tab.browser.online);
      else if (event === "lose") tab.browser.repliesToLose++;
      else if (event === "save") await tab.sync.save();
      else if (event === "wait") await pause(15);
      else if (event === "reload") {
        tab.die();
        tabs[place] = await tab.browser.open();
      } else {
        const id = await edit(tab);
        tab.sync.useReplica.subscribe(
          ({ issues, comments }) => issues.has(id) || comments.has(id) || vanished.push(id),
        );
      }
    }
    for (const browser of browsers) browser.setOnline(true);
    await inStep(...tabs);

    const state = await hub("get_state", {});
    const issues = state.issues.filter(isOurs);
    const comments = state.comments.filter((comment) => issues.some((issue) => issue.key === comment.issue));
    const bodies = issues.flatMap((issue) => [
      issue.body,
      ...issue.other_versions.map((other) => other.text),
    ]);
    expect(issues.map((issue) => issue.title).sort()).toEqual(written.titles.sort());
    expect(comments.map((comment) => comment.body).sort()).toEqual(written.comments.sort());
    expect(bodies).toEqual(expect.arrayContaining([...written.bodies]));
    expect(tabs.flatMap((tab) => tab.unsent.refused)).toEqual([]);
    expect(vanished).toEqual([]);
    for (const browser of browsers) {
      browser.close();
      browser.online = false;
      await inStep(await browser.open());
    }
  },
);

test.each(SEEDS)(
  "edits made offline look as the hub then makes them, in their order (seed %i)",
  async (seed) => {
    const { pick, edit, isOurs } = editor("alone", seed);
    await hub("set_status", { name: "Parked", group: "backlog" });
    await hub("set_property", { name: "Areas", type: "multi_select", add_options: ["a", "b"] });
    await hub("set_property", { name: "Points", type: "number" });
    const tab = await newTab();
    const ours = () => {
      const issues = [...tab.replica.issues.values()].filter(isOurs);
      const onOurs = (comment: Comment) => issues.some((issue) => issue.key === comment.issue);
      return { issues, comments: [...tab.replica.comments.values()].filter(onOurs) };
    };
    /** With ids for keys, and without what only the hub can know. */
    function looks() {
      const ids = new Map(ours().issues.map((issue) => [issue.key, issue.id]));
      const json = JSON.stringify(ours(), (field, value) =>
        /_at$|^number$/.test(field) ? undefined : (ids.get(value) ?? value),
      );
      return JSON.parse(json);
    }

    await cutOff(tab);
    await tab.write("create_issue", {
      title: `alone ${seed} first`,
      due: "2027-03-01",
      properties: { Points: 0 },
    });
    await tab.write("add_comment", { issue: ours().issues[0]?.key, body: "First" });
    for (let step = 0; step < 15; step++) {
      await edit(tab);
      const { issues, comments } = ours();
      const { key } = pick(issues);
      const [oldest] = issues as [Issue];
      const { id: comment, issue } = pick(comments.filter(({ deleted }) => !deleted));
      const link = key === oldest.key ? [] : [oldest.key];
      const on = pick([true, true, false]);
      const fields = pick([
        { status: "Parked", start: "2027-01-05", due: null },
        { add_blocked_by: link, parent: link[0] ?? null },
        { remove_blocked_by: link, remove_options: { Areas: ["a"] }, properties: { Points: null } },
        { add_options: { Areas: [pick(["a", "b"])] }, properties: { Points: step }, rank: "1".repeat(21) },
      ]);
      await tab.write("update_issues", {
        edits: [
          { key, ...fields },
          { key, add_labels: ["Twice"] },
        ],
      });
      await pick([
        () => tab.write("add_comment", { issue, body: `Reply ${step}`, reply_to: comment }),
        () => tab.write("edit_comment", { comment, body: `Edited ${step}` }),
        () => tab.write("react", { comment, emoji: "👍", on }),
        () => tab.write("resolve_thread", { comment, resolved: on }),
      ])();
    }
    await tab.write("delete_comment", { comment: pick(ours().comments).id });
    const expected = looks();
    tab.browser.setOnline(true);
    await inStep(tab);
    expect(tab.unsent.refused).toEqual([]);
    expect(looks()).toEqual(expected);
  },
);

test("a refusal goes to a caller that is waiting, or else is kept with its text and holds up nothing", async () => {
  const tab = await newTab();
  await expect(tab.write("create_issue", { title: "Now", assignee: "nobody" })).rejects.toThrow(Refusal);
  await cutOff(tab);
  await tab.write("create_issue", { title: "Later", assignee: "newcomer" });
  const { id } = await tab.write("create_issue", { title: "Behind it" });
  tab.browser.setOnline(true);
  await inStep(tab);
  tab.die();

  const again = await tab.browser.open();
  expect(again.replica.issues.has(id)).toBe(true);
  expect(again.unsent.refused).toMatchObject([
    { input: { title: "Later" }, refusal: expect.stringMatching(/newcomer/) },
  ]);
  await hub("add_agent", { name: "newcomer", provider: "claude" });
  await Promise.all(again.unsent.refused.map((edit) => again.sync.retry(edit)));
  await inStep(again);
  expect([...again.replica.issues.values()].filter(({ title }) => title === "Later")).toHaveLength(1);
});

test.each([
  ["another member signs in", TOKENS[1]],
  ["access ends", "revoked"],
])("when %s, edits leave storage unsent, and wait in the tab for their author", async (title, token) => {
  const tab = await newTab();
  const { me } = tab.session;
  await cutOff(tab);
  const { id } = await tab.write("create_issue", { title });
  tab.browser.token = token;
  tab.browser.setOnline(true);
  await until(async () => expect(await stored(tab.browser)).not.toContain(title));
  if (token === TOKENS[1]) await inStep(tab);
  else expect([tab.replica, await stored(tab.browser)]).toEqual([EMPTY, "[[],[],[],[]]"]);
  expect(tab.replica.issues.has(id)).toBe(false);
  expect(tab.unsent.stranded).toMatchObject([{ input: { title } }]);

  tab.browser.token = TOKENS[0];
  tab.sync.reconnect();
  await until(async () => expect((await hub("show_issue", { key: id })).creator).toBe(me));
  expect(tab.unsent.stranded).toEqual([]);
});

test("an app whose records differ fetches them anew, and sends the edits of the app before", async () => {
  const tab = await newTab();
  await cutOff(tab);
  const { id } = await tab.write("create_issue", { title: "From the old app" });
  tab.die();
  tab.browser.shape = "second";
  const newer = await tab.browser.open();
  expect(newer.replica).toBe(EMPTY);
  tab.browser.setOnline(true);
  await inStep(newer);
  expect(newer.replica.issues.has(id)).toBe(true);
});

test("without storage, edits wait in memory with a warning", async () => {
  const browser = Object.assign(new Browser(), { storageWorks: false });
  browsers.push(browser);
  const tab = await browser.open();
  await inStep(tab);
  await cutOff(tab);
  const { id } = await tab.write("create_issue", { title: "In memory" });
  expect(tab.unsent).toMatchObject({ atRisk: true, copyFailed: true });
  browser.setOnline(true);
  await inStep(tab);
  expect([tab.replica.issues.has(id), tab.unsent.atRisk]).toEqual([true, false]);
});

test("a long log is folded into the chunks, and a tab that was behind still catches up from them", async () => {
  const behind = await newTab();
  const tab = await behind.browser.open();
  behind.sync.connect = () => new Promise(() => {});
  behind.sync.reconnect();
  behind.sync.useSession.setState({ connection: "offline" });
  const { key } = await tab.write("create_issue", { title: "Long" });
  for (const letter of "abcdef") await hub("update_issue", { key, body: letter.repeat(200_000) });
  await hub("update_issue", { key, body: "Short again" });
  await inStep(tab);
  expect((await stored(tab.browser)).length).toBeLessThan(1_000_000);
  await behind.sync.hear("edits");
  await inStep(behind);
});
