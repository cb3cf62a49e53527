import { type KeyboardEvent as ReactKeyboardEvent, useEffect, useEffectEvent } from "react";

export const SUBMIT_HINT = /Mac|iPhone|iPad/.test(navigator.userAgent) ? "⌘ ↵" : "Ctrl ↵";

/** An input method uses Enter and Escape itself. Safari reports its last key by the code 229 alone. */
export function isComposing(event: KeyboardEvent): boolean {
  return event.isComposing || event.keyCode === 229;
}

export function isKey(event: ReactKeyboardEvent, key: string): boolean {
  return event.key === key && !isComposing(event.nativeEvent);
}

export function submitOnModifiedEnter(event: ReactKeyboardEvent<HTMLFormElement>) {
  if (isKey(event, "Enter") && (event.metaKey || event.ctrlKey)) {
    event.preventDefault();
    event.currentTarget.requestSubmit();
  }
}

/** A single letter that acts while the user is neither typing nor in a dialog. */
export function useShortcut(letter: string, act: () => void) {
  const onKeyDown = useEffectEvent((event: KeyboardEvent) => {
    if (event.metaKey || event.ctrlKey || event.altKey) return;
    if (event.target instanceof Element && event.target.closest("input, textarea, [role=dialog]")) return;
    // Under a layout with no Latin letters, the key's place stands for the letter.
    const latin = /^[ -~]$/.test(event.key);
    if (latin ? event.key !== letter : event.code !== `Key${letter.toUpperCase()}`) return;
    event.preventDefault();
    act();
  });
  useEffect(() => {
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  }, []);
}
