import { t } from "@lingui/core/macro";

/** Reads lines such as `NAME=value`. A refusal does not repeat the line, which may be a secret. */
export function pairsOf(text: string, separator: "=" | ":"): Record<string, string> {
  const pairs = text.split("\n").flatMap((line, index) => {
    if (!line.trim()) return [];
    const at = line.indexOf(separator);
    const name = line.slice(0, Math.max(at, 0)).trim();
    const number = index + 1;
    if (!name) throw new Error(t`Line ${number} needs a name, then “${separator}”, then a value.`);
    return [[name, line.slice(at + 1).trim()]];
  });
  return Object.fromEntries(pairs);
}
