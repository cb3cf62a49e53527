import { t } from "@lingui/core/macro";
import { memo, useEffect, useRef } from "react";
import { Link } from "wouter";
import { useReplica } from "../sync/store";
import type { Issue } from "../sync/types";
import { spellOut } from "../ui/spellOut";
import { requestsByIssue } from "./activity";
import { noteFocus, regainFocus } from "./cardFocus";
import { changeIssue } from "./changeIssue";
import { ActivityLine, DiffSize, Label } from "./marks";
import { AssigneePicker } from "./pickers";
import { PRIORITIES, PriorityIcon } from "./vocabulary";

const LABELS_SHOWN = 3;

export const Card = memo(function Card({ issue }: { issue: Issue }) {
  const { key, title, priority, labels, changes } = issue;
  const request = useReplica((replica) => requestsByIssue(replica).get(key));
  const card = useRef<HTMLElement>(null);
  useEffect(() => regainFocus(key, card.current), [key]);
  return (
    <article
      className="card"
      aria-label={key}
      data-issue={key}
      ref={card}
      onFocus={(event) => noteFocus(key, event.currentTarget)}
    >
      <header>
        <span className="key">{key}</span>
        {priority !== "none" && (
          <span role="img" aria-label={PRIORITIES[priority].label} title={PRIORITIES[priority].label}>
            <PriorityIcon priority={priority} />
          </span>
        )}
        {changes && <DiffSize {...changes} />}
      </header>
      <Link href={`/issues/${key}`} className="card-title">
        {title}
      </Link>
      <ActivityLine issue={issue} />
      {request && (
        <p className="card-request">
          <code>{spellOut(`${request.tool}: ${request.summary}`)}</code>
          {/* Only the issue page has room for all that Allow would allow. */}
          <span className="button primary">{t`Review`}</span>
        </p>
      )}
      {labels.length > 0 && (
        <p className="card-labels">
          {labels.slice(0, LABELS_SHOWN).map((label) => (
            <Label key={label} name={label} />
          ))}
          {labels.length > LABELS_SHOWN && <small>+{labels.length - LABELS_SHOWN}</small>}
        </p>
      )}
      <AssigneePicker
        className="card-assignee"
        value={issue.assignee}
        onChange={(assignee) => changeIssue(issue, { assignee })}
      />
    </article>
  );
});
