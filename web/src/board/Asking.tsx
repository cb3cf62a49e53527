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
  return (
    <Banner icon={Hand} tone="warning">
      <p className="asking">
        <strong>Waiting for your permission:</strong>
        {keys.slice(0, ISSUES_NAMED).map((key) => (
          <Link key={key} href={`/issues/${key}`}>
            {key}
          </Link>
        ))}
        {keys.length > ISSUES_NAMED && `and ${keys.length - ISSUES_NAMED} more`}
      </p>
    </Banner>
  );
}
