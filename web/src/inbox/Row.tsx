import { t } from "@lingui/core/macro";
import { Check, Undo2 } from "lucide-react";
import { useEffect, useEffectEvent, useRef } from "react";
import stripAnsi from "strip-ansi";
import { openRequests } from "../board/activity";
import type { Replica } from "../sync/replica";
import { useReplica } from "../sync/store";
import { commentsByIssue, issuesByKey } from "../sync/views";
import { spellOut } from "../ui/spellOut";
import { Time } from "../ui/Time";
import { toastProblem } from "../ui/Toasts";
import { Answer } from "./Answer";
import type { Item } from "./items";
import { KINDS } from "./kinds";
import { mark } from "./mark";

const PREVIEW_CHARACTERS = 300;
const STEPS: Record<number, string> = { [-1]: "inbox-previous", 1: "inbox-next" };

type Props = {
  item: Item;
  /** How many rows below the open one it is. With none open, the first is at 1. */
  offset: number;
  setOpen: (open: boolean) => void;
};

export function Row({ item, offset, setOpen }: Props) {
  const open = offset === 0;
  const row = useRef<HTMLLIElement>(null);
  const issue = useReplica((replica) => issuesByKey(replica).get(item.issue));
  const words = useReplica((replica) => wordsOf(replica, item)) ?? "";
  const { label, icon: Icon } = KINDS[item.kind];
  const markRead = useEffectEvent(() => item.read || mark([item], { read: true }).catch(() => {}));
  // biome-ignore lint/correctness/useExhaustiveDependencies: another item can take this one's place
  useEffect(() => {
    if (!open) return;
    if (!document.hidden) markRead();
    row.current?.scrollIntoView({ block: "nearest" });
  }, [open, item.id]);
  const toggle = item.done_at ? t`Bring back` : t`Mark done`;
  return (
    <li ref={row} className="inbox-item" data-kind={item.kind} data-unread={!item.read}>
      <div className="inbox-head">
        <button
          type="button"
          data-command={STEPS[offset]}
          aria-expanded={open}
          onClick={() => setOpen(!open)}
        >
          <span className="inbox-icon">
            <Icon />
          </span>
          <span className="inbox-title clipped">
            {!item.read && <span className="unseen">{t`Unread`}</span>}
            <span className="muted">{item.issue}</span> {issue?.title}
          </span>
          <Time at={item.created_at} />
          <span className="inbox-words clipped">
            <span className="inbox-kind">{label}</span> · {item.actor}
            {!open && words && `: ${preview(item, words)}`}
          </span>
        </button>
        <button
          type="button"
          className="icon-button"
          data-command={open ? "inbox-done" : undefined}
          aria-label={toggle}
          title={toggle}
          onClick={() => mark([item], { done: !item.done_at }).catch(toastProblem)}
        >
          {item.done_at ? <Undo2 /> : <Check />}
        </button>
      </div>
      {open && issue && <Answer item={item} issue={issue} words={words} />}
    </li>
  );
}

function preview({ kind }: Item, words: string): string {
  const start = stripAnsi(words.slice(0, PREVIEW_CHARACTERS));
  // In a command, Markdown's marks mean something.
  return kind === "permission" ? start : start.replace(/\*\*|`|^#+ /gm, "");
}

function wordsOf(replica: Replica, item: Item): string | null | undefined {
  const run = replica.runs.get(item.run ?? "");
  switch (item.kind) {
    case "question":
      return run?.question;
    case "permission":
      return (run ? openRequests(run) : []).map(({ summary }) => spellOut(summary)).join("; ");
    case "budget":
      return run?.reason;
    case "failure":
      return run?.message;
    case "review":
      return commentsByIssue(replica)
        .get(item.issue)
        ?.findLast(({ kind, author }) => kind === "answer" && author === item.actor)?.body;
    case "mention":
      return (item.comment ? replica.comments.get(item.comment) : issuesByKey(replica).get(item.issue))?.body;
  }
}
