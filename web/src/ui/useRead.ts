import { useEffect, useState } from "react";
import { messageOf, read } from "../sync/api";
import { useReplica, useSession } from "../sync/store";
import type { Input, Operation, Output } from "../sync/types";

const LEAST_PAUSE_MS = 300;
const PAUSE_PER_READ = 10;

/**
 * An operation's answer, read again when a run or a limit changes. The slower the hub answers, the less often.
 * The last answer stays while the next is on its way.
 */
export function useRead<Name extends Operation>(name: Name, input: Input<Name>) {
  const [result, setResult] = useState<{ answer?: Output<Name>; problem?: string }>({});
  const live = useSession((session) => session.connection === "live");
  const request = JSON.stringify(input);
  // biome-ignore lint/correctness/useExhaustiveDependencies: a read that failed is tried again when the hub is back
  useEffect(() => {
    let [current, busy, stale] = [true, false, false];
    async function refresh() {
      stale = true;
      if (busy) return;
      for (busy = true; current && stale; ) {
        stale = false;
        const began = performance.now();
        await read(name, JSON.parse(request)).then(
          (answer) => current && setResult({ answer }),
          (error) => current && setResult(({ answer }) => ({ answer, problem: messageOf(error) })),
        );
        const pause = Math.max(LEAST_PAUSE_MS, PAUSE_PER_READ * (performance.now() - began));
        await new Promise((resolve) => setTimeout(resolve, pause));
      }
      busy = false;
    }
    void refresh();
    const unsubscribe = useReplica.subscribe((now, before) => {
      if (now.runs !== before.runs || now.limits !== before.limits) void refresh();
    });
    return () => {
      current = false;
      unsubscribe();
    };
  }, [name, request, live]);
  return result;
}
