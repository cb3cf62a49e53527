import { useReplica } from "../sync/store";
import { inboxItems } from "./items";

const MOST_SHOWN = 99;

export function UnreadCount() {
  const count = useReplica((replica) => inboxItems(replica).unread.length);
  return count > MOST_SHOWN ? `${MOST_SHOWN}+` : count || null;
}
