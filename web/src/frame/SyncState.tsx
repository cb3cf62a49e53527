import { t } from "@lingui/core/macro";
import { useSession } from "../sync/store";

/** At the foot of the sidebar. */
export function SyncState() {
  const connection = useSession((session) => session.connection);
  const words =
    connection === "live" ? t`Live` : connection === "connecting" ? t`Connecting…` : t`Not connected`;
  return (
    <p className="sync-state" data-connection={connection} title={words}>
      <span className="nav-title">{words}</span>
    </p>
  );
}
