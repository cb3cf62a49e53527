import { useEffect } from "react";
import { write } from "../sync/api";
import { useReplica, useSession } from "../sync/store";
import { onlineRunners } from "../sync/views";

export function examineRunners() {
  return write("examine_runners", {});
}

/** Has the runners check their sign-ins as this appears, and again when a runner or a CLI joins. */
export function useCheckup() {
  const live = useSession((session) => session.connection === "live");
  const installed = useReplica((replica) =>
    onlineRunners(replica)
      .map(({ id, providers }) => `${id} ${providers.filter((provider) => provider.installed).length}`)
      .join(),
  );
  useEffect(() => {
    // Without an answer, the page says that the sign-ins are not checked.
    if (live && installed) examineRunners().catch(() => {});
  }, [live, installed]);
}
