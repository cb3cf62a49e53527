import { useCallback, useEffect, useState } from "react";
import { messageOf, read } from "../sync/api";
import { useSession } from "../sync/store";
import type { Output } from "../sync/types";

const REFRESH_MS = 3000;

type Name = "whoami" | "list_devices" | "list_invitations" | "show_sharing";

/** For what the change feed does not carry. It is read again and again, so a phone shows up as it signs in. */
export function usePolled<N extends Name>(name: N) {
  const live = useSession((session) => session.connection === "live");
  const [state, setState] = useState<{ value?: Output<N>; problem?: string }>({});
  const refresh = useCallback(
    () =>
      read<Name>(name, {}).then(
        (value) => setState({ value: value as Output<N> }),
        (error) => setState(({ value }) => ({ value, problem: messageOf(error) })),
      ),
    [name],
  );
  useEffect(() => {
    void refresh();
    if (!live || name === "whoami") return;
    const timer = setInterval(() => document.hidden || refresh(), REFRESH_MS);
    return () => clearInterval(timer);
  }, [name, live, refresh]);
  return { ...state, refresh };
}
