import type { KeyboardEvent as ReactKeyboardEvent } from "react";

export const MODIFIER = /Mac|iPhone|iPad/.test(navigator.userAgent) ? "⌘" : "Ctrl";
export const SUBMIT_HINT = `${MODIFIER} ↵`;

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
