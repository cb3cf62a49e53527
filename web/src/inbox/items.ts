import { view } from "../sync/replica";
import type { State } from "../sync/types";

export type Item = State["inbox"][number];

/** Newest first. */
export const inboxItems = view(["inbox"], ({ inbox }) => {
  const all = [...inbox.values()].sort((a, b) => b.created_at.localeCompare(a.created_at));
  const open = all.filter((item) => !item.done_at);
  return { open, done: all.filter((item) => item.done_at), unread: open.filter((item) => !item.read) };
});
