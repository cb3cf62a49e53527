import { useEffect } from "react";
import { write } from "../sync/api";
import { useReplica, useSession } from "../sync/store";
import type { Member, Runner } from "../sync/types";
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

/** How to sign in to the agent's CLI, if it says that it is signed out. A key of the agent's own may do instead. */
export function signInAdvice(
  { provider, command, env_names }: Member,
  runners: Runner[],
): string | undefined {
  if (command || env_names.length) return undefined;
  const found = runners
    .flatMap(({ checkup }) => checkup?.sign_ins ?? [])
    .filter((cli) => cli.provider === provider);
  return found.every((cli) => cli.signed_in === false && !cli.payer) ? found[0]?.advice : undefined;
}
