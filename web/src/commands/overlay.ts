import { create } from "zustand";
import { useReplica } from "../sync/store";
import { issuesByKey } from "../sync/views";
import type { Command, Context } from "./registry";

export type Overlay =
  | { kind: "palette"; context: Context /** The one that needs its argument. */; asking?: Command }
  | { kind: "help" }
  | { kind: "none" };

export const useOverlay = create<Overlay>(() => ({ kind: "none" }));

export function show(overlay: Overlay) {
  useOverlay.setState(overlay, true);
}

export function closeOverlay() {
  show({ kind: "none" });
}

export function currentContext(): Context {
  const key =
    document.activeElement?.closest<HTMLElement>("[data-issue]")?.dataset.issue ??
    document.querySelector<HTMLElement>("[data-open-issue]")?.dataset.openIssue;
  return { issue: key ? issuesByKey(useReplica.getState()).get(key) : undefined };
}

export function openPalette() {
  show({ kind: "palette", context: currentContext() });
}

/** Runs a command, or has the palette ask for its argument. Says whether it applied. */
export function perform(command: Command, context = currentContext()): boolean {
  const action = command.action(context);
  if (!action) return false;
  if (action.choices) show({ kind: "palette", context, asking: command });
  else action.run("");
  return true;
}
