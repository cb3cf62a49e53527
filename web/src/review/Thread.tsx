import { t } from "@lingui/core/macro";
import { Info } from "lucide-react";
import { memo, useEffect, useRef, useState } from "react";
import { MemberName } from "../board/Member";
import { useReplica, useSession } from "../sync/store";
import type { Comment } from "../sync/types";
import { commentsByIssue } from "../sync/views";
import { Markdown } from "../ui/Markdown";
import { Time } from "../ui/Time";

const SHOWN_CHARACTERS = 8000;
const VERBS = { comment: "", question: t`asks`, answer: t`answered`, notice: "" };

export function Thread({ issueKey }: { issueKey: string }) {
  const comments = useReplica((replica) => commentsByIssue(replica).get(issueKey)) ?? [];
  const thread = useShowingNews(comments.at(-1));
  if (!comments.length) return null;
  return (
    <section ref={thread} className="thread" aria-label={t`Thread`}>
      {comments.map((comment) => (
        <Entry key={comment.id} comment={comment} />
      ))}
    </section>
  );
}

/** Scrolls to a new comment if it is the reader's own, or if the one before it is in view. */
function useShowingNews(newest: Comment | undefined) {
  const thread = useRef<HTMLElement>(null);
  const seen = useRef(newest?.id);
  const me = useSession((session) => session.me);
  useEffect(() => {
    if (newest?.id === seen.current) return;
    seen.current = newest?.id;
    const entry = thread.current?.lastElementChild;
    const earlierEnds = entry?.previousElementSibling?.getBoundingClientRect().bottom ?? Infinity;
    if (newest?.author === me || earlierEnds < innerHeight) entry?.scrollIntoView({ block: "nearest" });
  }, [newest, me]);
  return thread;
}

const Entry = memo(function Entry({ comment }: { comment: Comment }) {
  const { kind, author, body, created_at } = comment;
  const [whole, showWhole] = useState(body.length <= SHOWN_CHARACTERS);
  return (
    <article className="comment" data-kind={kind}>
      <header>
        {kind === "notice" ? (
          <span className="member">
            <Info /> Quarterdeck
          </span>
        ) : (
          <MemberName name={author} />
        )}
        <span className="verb">{VERBS[kind]}</span>
        <Time at={created_at} />
      </header>
      {comment.deleted && <p className="muted">{t`This comment was deleted.`}</p>}
      <Markdown source={whole ? body : `${body.slice(0, SHOWN_CHARACTERS)}…`} />
      {!whole && (
        <button type="button" className="button" onClick={() => showWhole(true)}>
          {t`Show the whole comment`}
        </button>
      )}
    </article>
  );
});
