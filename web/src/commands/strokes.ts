import type { Command } from "./registry";

type KeyPress = Pick<KeyboardEvent, "key" | "code" | "shiftKey" | "ctrlKey" | "metaKey" | "altKey">;

/** Each way to press a command, as in `["g b"]`. */
export function shortcutsOf({ keys }: Pick<Command, "keys">): string[] {
  return keys?.split(", ") ?? [];
}

/** A key press as a command's `keys` write it. Undefined for one that no command can have. */
export function strokeOf({ key, code, shiftKey, ctrlKey, metaKey, altKey }: KeyPress): string | undefined {
  if (altKey || /^(Shift|Control|Meta|CapsLock)$/.test(key)) return undefined;
  // Under a layout with no Latin letters, such as the Korean, the key's place stands for the letter.
  const place = /^[ -~]$/.test(key) ? undefined : /^Key([A-Z])$/.exec(code)?.[1];
  const name = (place ?? key).toLowerCase().replace(/^arrow/, "");
  // Whether a sign such as ? needs Shift depends on the layout.
  const shifted = shiftKey && /^[a-z]/.test(name);
  return `${ctrlKey || metaKey ? "mod+" : ""}${shifted ? "shift+" : ""}${name}`;
}
