import { useEffect } from "react";
import { COMMANDS } from "./all";
import { perform, useOverlay } from "./overlay";
import { shortcutsOf, strokeOf } from "./strokes";

const SECOND_KEY_MS = 1500;
const TAKES_TEXT = "input, textarea, select, [contenteditable]";
const TAKES_ALL_KEYS = "[role=dialog], [role=alertdialog], [role=listbox], [role=menu]";

/** While the user types, only shortcuts with Ctrl or Cmd act. In a dialog, or during a composition, none does. */
export function useShortcuts() {
  useEffect(() => {
    const bySequence = new Map(
      COMMANDS.flatMap((command) => shortcutsOf(command).map((keys) => [keys, command])),
    );
    let first: { stroke: string; at: number } | undefined;

    function onKeyDown(event: KeyboardEvent) {
      // A browser's autofill sends events that have no key.
      const stroke = event.key && strokeOf(event);
      if (!stroke) return;
      const sequence =
        first && event.timeStamp - first.at < SECOND_KEY_MS ? `${first.stroke} ${stroke}` : stroke;
      first = undefined;
      const within = (selector: string) => event.target instanceof Element && event.target.closest(selector);
      if (event.isComposing || event.defaultPrevented || useOverlay.getState().kind !== "none") return;
      if (within(TAKES_ALL_KEYS) || (within(TAKES_TEXT) && !stroke.startsWith("mod+"))) return;
      const command = bySequence.get(sequence);
      if (command && perform(command)) event.preventDefault();
      if ([...bySequence.keys()].some((keys) => keys.startsWith(`${stroke} `))) {
        first = { stroke, at: event.timeStamp };
      }
    }
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  }, []);
}
