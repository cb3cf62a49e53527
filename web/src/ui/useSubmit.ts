import { type SyntheticEvent, useState } from "react";
import { messageOf } from "../sync/api";

/** Sends a form once at a time, and holds the reason if that fails. */
export function useSubmit(send: () => Promise<unknown>) {
  const [busy, setBusy] = useState(false);
  const [problem, setProblem] = useState<string>();
  function submit(event: SyntheticEvent) {
    event.preventDefault();
    if (busy) return;
    setBusy(true);
    setProblem(undefined);
    send()
      .catch((error) => setProblem(messageOf(error)))
      .finally(() => setBusy(false));
  }
  return { submit, busy, problem };
}
