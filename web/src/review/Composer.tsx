import { t } from "@lingui/core/macro";
import { useEffect, useState } from "react";
import { read, write } from "../sync/api";
import { useReplica, useSession } from "../sync/store";
import type { Issue, Run } from "../sync/types";
import { runsByIssue } from "../sync/views";
import { SUBMIT_HINT, submitOnModifiedEnter } from "../ui/keys";
import { Problem } from "../ui/messages";
import { useStored } from "../ui/useStored";
import { useSubmit } from "../ui/useSubmit";
import { commentEffect } from "./commentEffect";

const TYPING_PAUSE_MS = 120;

export function Composer({ issue }: { issue: Issue }) {
  const [body, setBody] = useStored(`${issue.id}/comment`, "");
  const runs = useReplica((replica) => runsByIssue(replica).get(issue.key)) ?? [];
  const woken = useWoken(issue, runs, body);
  const { submit, busy, problem } = useSubmit(async () => {
    await write("add_comment", { issue: issue.key, body });
    setBody("");
  });
  const asking = runs.find((run) => run.state === "waiting" && run.question);
  return (
    <form className="composer" onSubmit={submit} onKeyDown={submitOnModifiedEnter}>
      <textarea
        data-command="comment"
        aria-label={t`Comment`}
        placeholder={asking ? t`Answer ${{ agent: asking.agent }}…` : t`Write a comment…`}
        readOnly={busy}
        value={body}
        onChange={(event) => setBody(event.target.value)}
      />
      <Problem text={problem} />
      <footer>
        <small role="status">{woken && commentEffect(woken, runs)}</small>
        <button type="submit" className="button primary at-end" disabled={busy || !body.trim()}>
          {t`Send`} <kbd aria-hidden>{SUBMIT_HINT}</kbd>
        </button>
      </footer>
    </form>
  );
}

/** The agents that this comment would wake, as the hub sees it. Undefined while that is unknown. */
function useWoken({ key, assignee, status }: Issue, runs: Run[], body: string) {
  const [woken, setWoken] = useState<string[]>();
  const connection = useSession((session) => session.connection);
  const mentions = body.includes("@") ? body : "";
  const circumstances = JSON.stringify([
    connection,
    assignee,
    status,
    runs.map((r) => [r.state, r.stopping]),
  ]);
  // biome-ignore lint/correctness/useExhaustiveDependencies: the hub's answer depends on the circumstances
  useEffect(() => {
    let current = true;
    const timer = setTimeout(async () => {
      const agents = await read("preview_comment", { issue: key, body: mentions }).catch(() => undefined);
      if (current) setWoken(agents);
    }, TYPING_PAUSE_MS);
    return () => {
      current = false;
      clearTimeout(timer);
    };
  }, [key, mentions, circumstances]);
  return woken;
}
