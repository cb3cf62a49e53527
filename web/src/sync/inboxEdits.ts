import { t } from "@lingui/core/macro";
import type { Locals } from "./local";

export const INBOX_EDITS: Locals<"mark_inbox"> = {
  mark_inbox: {
    apply: ({ ids, read, done }, replica, { at }) => ({
      inbox: ids
        .flatMap((id) => replica.inbox.get(id) ?? [])
        .map((item) => ({
          ...item,
          read: read ?? (item.read || Boolean(done)),
          done_at: (done ?? item.done_at) ? (item.done_at ?? at) : null,
        })),
    }),
    describe: () => ({ title: t`Change to the inbox` }),
    repliesWithList: true,
  },
};
