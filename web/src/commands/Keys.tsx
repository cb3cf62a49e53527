import { MODIFIER } from "../ui/keys";

const SIGNS: Record<string, string> = {
  mod: MODIFIER,
  shift: "⇧",
  up: "↑",
  down: "↓",
  left: "←",
  right: "→",
};

export function Keys({ shortcut }: { shortcut: string }) {
  const spell = (stroke: string) =>
    stroke
      .split("+")
      .map((key) => SIGNS[key] ?? key.toUpperCase())
      .join(" ");
  return (
    <span className="keys">
      {shortcut.split(" ").map((stroke, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: a sequence may have the same key twice
        <kbd key={index}>{spell(stroke)}</kbd>
      ))}
    </span>
  );
}
