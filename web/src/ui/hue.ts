import type { CSSProperties } from "react";

/** Gives a name the same colour everywhere, as the `--hue` that style sheets read. */
export function hueOf(name: string): CSSProperties {
  const hash = [...name].reduce((sum, letter) => (sum * 31 + (letter.codePointAt(0) ?? 0)) % 3607, 7);
  return { "--hue": (hash * 47) % 360 } as CSSProperties;
}
