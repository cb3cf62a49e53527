import { type Changes, type Replica, tablesOf } from "./replica";
import { issuesByStatus } from "./views";

const CARDS_IN_COLUMN = 20;
const OF_OTHER_KINDS = 200;

/** What the board needs to draw itself while the rest loads. The hub's `get_first_screen` picks the same. */
export function firstScreenOf(replica: Replica): Changes {
  const newest = tablesOf(replica).map(([kind, table]) => [kind, table.last(OF_OTHER_KINDS)]);
  const columns = [...issuesByStatus(replica).values()];
  return {
    ...Object.fromEntries(newest),
    workspace: replica.workspace,
    issues: columns.flatMap((column) => column.slice(0, CARDS_IN_COLUMN)),
    comments: [],
  };
}
