import "../review/issue.css";
import { t } from "@lingui/core/macro";
import { ArrowUpRight, CircleCheck, GitBranch, RotateCw } from "lucide-react";
import { Link } from "wouter";
import { changeIssue } from "../board/changeIssue";
import { DiffSize } from "../board/marks";
import { Composer } from "../review/Composer";
import { wake } from "../review/OpenRun";
import { RaiseLimit } from "../review/RaiseLimit";
import { Requests } from "../review/Requests";
import { useReplica } from "../sync/store";
import type { Issue } from "../sync/types";
import { Markdown } from "../ui/Markdown";
import { Sentence } from "../ui/messages";
import { toastProblem } from "../ui/Toasts";
import type { Item } from "./items";
import { mark } from "./mark";

/** An open item: its whole cause, and the means to deal with it. */
export function Answer({ item, issue, words }: { item: Item; issue: Issue; words: string }) {
  const { kind } = item;
  const run = useReplica((replica) => replica.runs.get(item.run ?? ""));
  const fromTheHub = kind === "budget" || kind === "failure";
  return (
    <div className="inbox-answer">
      {kind === "permission" ? (
        run && <Requests key={run.id} run={run} />
      ) : fromTheHub ? (
        <p>
          <Sentence text={words} />
        </p>
      ) : (
        words && <Markdown source={words} />
      )}
      {kind === "review" && issue.changes && (
        <p className="inbox-line">
          <GitBranch /> <code>{issue.branch}</code> <DiffSize {...issue.changes} />
        </p>
      )}
      {kind === "budget" && run && <RaiseLimit key={run.reason} run={run} />}
      {!fromTheHub && kind !== "permission" && <Composer issue={issue} />}
      <div className="inbox-line">
        {kind === "failure" && run && (
          <button
            type="button"
            className="button primary"
            onClick={() => wake(issue, run).catch(toastProblem)}
          >
            <RotateCw /> {t`Try again`}
          </button>
        )}
        {kind === "review" && (
          <button type="button" className="button" onClick={() => changeIssue(issue, { status: "done" })}>
            <CircleCheck /> {t`Close the issue`}
          </button>
        )}
        <Link href={`/issues/${issue.key}`} className="button">
          <ArrowUpRight /> {kind === "review" ? t`See the changes` : t`Open the issue`}
        </Link>
        {item.read && !item.done_at && (
          <button
            type="button"
            className="button quiet"
            data-command="inbox-unread"
            onClick={() => mark([item], { read: false }).catch(toastProblem)}
          >
            {t`Mark unread`}
          </button>
        )}
      </div>
    </div>
  );
}
