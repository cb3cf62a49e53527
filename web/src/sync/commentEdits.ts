import { t } from "@lingui/core/macro";
import { idOf, nameOf, newId } from "./ids";
import { given, type Locals, mergedSet, seenTexts, unsettled } from "./local";
import type { Changes, Replica } from "./replica";
import type { Comment } from "./types";

type Names = "add_comment" | "edit_comment" | "delete_comment" | "resolve_thread" | "react";

export const COMMENT_EDITS: Locals<Names> = {
  add_comment: {
    prepare: (input, replica) => ({
      ...input,
      id: input.id ?? newId(),
      issue: input.issue && idOf(replica, input.issue),
    }),
    apply({ id, body, ...input }, replica, { me, at }) {
      const issue = replica.issues.get(input.issue ?? "");
      if (!id || !issue || replica.comments.has(id)) return;
      const earlier = replica.comments.get(input.reply_to ?? "");
      const first = replica.comments.get(earlier?.thread ?? "") ?? earlier;
      const comment: Comment = {
        id,
        created_at: at,
        issue: issue.key,
        number: Number.MAX_SAFE_INTEGER,
        author: me,
        kind: "comment",
        body,
        run: null,
        reply_to: earlier?.id ?? null,
        thread: first?.id ?? null,
        resolved_by: null,
        reactions: {},
        edited_at: null,
        deleted: false,
        other_versions: [],
      };
      return { comments: first ? [comment, { ...first, resolved_by: null }] : [comment] };
    },
    describe({ issue, body }, replica) {
      const key = nameOf(replica, issue ?? "");
      return { title: t`Comment on ${key}`, texts: [body] };
    },
  },

  edit_comment: {
    prepare: (input, replica) => ({
      ...input,
      seen: { ...seenTexts(replica.comments.get(input.comment), { body: input.body }), ...input.seen },
    }),
    apply: ({ comment, body, settled }, replica, { at }) =>
      changed(replica, comment, ({ other_versions }) => ({
        ...given({ body, edited_at: body && at }),
        other_versions: unsettled(other_versions, settled),
      })),
    describe: ({ body }) => ({ title: t`Change to a comment`, texts: [body] }),
  },

  delete_comment: {
    apply: ({ comment }, replica) =>
      changed(replica, comment, () => ({ deleted: true, body: "", other_versions: [], reactions: {} })),
    describe: () => ({ title: t`Deletion of a comment` }),
  },

  resolve_thread: {
    apply: ({ comment, resolved = true }, replica, { me }) =>
      changed(replica, replica.comments.get(comment)?.thread ?? comment, ({ resolved_by }) => ({
        resolved_by: resolved ? (resolved_by ?? me) : null,
      })),
    describe: () => ({ title: t`Change to a comment` }),
  },

  react: {
    apply: ({ comment, emoji, on = true }, replica, { me }) =>
      changed(replica, comment, ({ reactions }) => {
        const all = { ...reactions, [emoji]: mergedSet(reactions[emoji] ?? [], [me], on ? [] : [me]) };
        return { reactions: Object.fromEntries(Object.entries(all).filter(([, names]) => names.length)) };
      }),
    describe: ({ emoji }) => ({ title: t`Reaction ${emoji}` }),
  },
};

function changed(
  replica: Replica,
  id: string,
  fields: (comment: Comment) => Partial<Comment>,
): Changes | undefined {
  const comment = replica.comments.get(id);
  return comment && { comments: [{ ...comment, ...fields(comment) }] };
}
