import { t } from "@lingui/core/macro";
import { Compass, X } from "lucide-react";
import { Link } from "wouter";
import { useReplica } from "../sync/store";
import type { Status } from "../sync/types";
import { Banner } from "../ui/messages";
import { useStored } from "../ui/useStored";

/** Whoever has filed more knows the way. */
const NEWCOMERS_ISSUES = 3;

/** The furthest along first. */
const STEPS: [Status, string][] = [
  ["in_review", t`Next: read what the agent changed, and finish the issue.`],
  ["blocked", t`Next: see what the agent needs from you.`],
  ["in_progress", t`Next: watch the agent work. You can steer it with a comment.`],
  ["todo", t`Next: an agent starts once it is the issue's assignee.`],
];

/** Leads on from the first issue until one is done. */
export function NextStep() {
  const [dismissed, dismiss] = useStored("next-step-dismissed", false);
  const all = useReplica((replica) => replica.issues);
  const issues = dismissed || all.size > NEWCOMERS_ISSUES ? [] : [...all.values()];
  const [next] = STEPS.flatMap(([status, text]) =>
    issues.filter((issue) => issue.status === status).map(({ key }) => ({ key, text })),
  );
  if (!next || issues.some((issue) => issue.status === "done")) return null;
  return (
    <Banner icon={Compass}>
      <p className="next-step">
        <span>
          {next.text} <Link href={`/issues/${next.key}`}>{t`Show me`}</Link>
        </span>
        <button
          type="button"
          className="icon-button at-end"
          aria-label={t`Hide these hints`}
          onClick={() => dismiss(true)}
        >
          <X />
        </button>
      </p>
    </Banner>
  );
}
