import { Tabs } from "@base-ui/react/tabs";
import { t } from "@lingui/core/macro";
import { useSession } from "../sync/store";
import type { Issue, Status } from "../sync/types";
import { formatCount } from "../ui/format";
import { useNarrow } from "../ui/useNarrow";
import { useStored } from "../ui/useStored";
import { VirtualList } from "../ui/VirtualList";
import { Card } from "./Card";
import { STATUS_ORDER, STATUSES, StatusIcon } from "./vocabulary";

/** A phone shows one column, and starts with the first of these that has a card. */
const BY_NEED: Status[] = ["blocked", "in_review", "in_progress", "todo", "backlog", "done", "cancelled"];

type ColumnProps = { status: Status; issues?: Issue[] };

export function Columns({ columns }: { columns: Map<Status, Issue[] | undefined> }) {
  const [chosen, choose] = useStored<Status | null>("column", null);
  const shown = chosen ?? BY_NEED.find((status) => columns.has(status)) ?? "todo";

  if (useNarrow()) {
    return (
      <Tabs.Root className="one-column" value={shown} onValueChange={choose}>
        <Tabs.List aria-label={t`Status`}>
          {STATUS_ORDER.map((status) => (
            <Tabs.Tab key={status} value={status} className="chip">
              <Heading status={status} issues={columns.get(status)} />
            </Tabs.Tab>
          ))}
        </Tabs.List>
        <Tabs.Panel key={shown} value={shown} className="column">
          {columns.has(shown) ? (
            <Cards status={shown} issues={columns.get(shown)} />
          ) : (
            <p className="loading">{t`No issue has this status.`}</p>
          )}
        </Tabs.Panel>
      </Tabs.Root>
    );
  }
  return (
    <div className="columns">
      {STATUS_ORDER.map((status) => (
        <div key={status} className="column">
          <h2>
            <Heading status={status} issues={columns.get(status)} />
          </h2>
          <Cards status={status} issues={columns.get(status)} />
        </div>
      ))}
    </div>
  );
}

function Heading({ status, issues = [] }: ColumnProps) {
  const complete = useSession((session) => session.complete);
  return (
    <>
      <StatusIcon status={status} /> {STATUSES[status].label}{" "}
      {complete && <span className="count">{formatCount(issues.length)}</span>}
    </>
  );
}

function Cards({ status, issues = [] }: ColumnProps) {
  return (
    <VirtualList label={STATUSES[status].label} className="cards" rows={issues} rowHeight={() => 112}>
      {(issue) => <Card issue={issue} />}
    </VirtualList>
  );
}
