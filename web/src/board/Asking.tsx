import { t } from "@lingui/core/macro";
import { Hand } from "lucide-react";
import { Link } from "wouter";
import { useShallow } from "zustand/shallow";
import { useReplica } from "../sync/store";
import { Banner } from "../ui/messages";
import { requestsByIssue } from "./activity";

const ISSUES_NAMED = 6;

/** Leads to the issues with an open request, whose cards may be out of view. */
export function Asking() {
  const keys = useReplica(useShallow((replica) => [...requestsByIssue(replica).keys()]));
  if (!keys.length) return null;
  const others = keys.length - ISSUES_NAMED;
  return (
    <Banner icon={Hand} tone="warning">
      <p className="asking">
        <strong>{t`Waiting for your permission:`}</strong>
        {keys.slice(0, ISSUES_NAMED).map((key) => (
          <Link key={key} href={`/issues/${key}`}>
            {key}
          </Link>
        ))}
        {others > 0 && t`and ${others} more`}
      </p>
    </Banner>
  );
}
