import type { Usage } from "../sync/types";

const TICKS_PER_DOLLAR = 1e10;
const whole = new Intl.NumberFormat("en");
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });

export function formatCount(count: number): string {
  return whole.format(count);
}

export function plural(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export function formatDuration(from: string, to: string): string {
  const seconds = Math.max(1, Math.round((Date.parse(to) - Date.parse(from)) / 1000));
  const minutes = Math.floor(seconds / 60);
  if (minutes < 1) return `${seconds} s`;
  if (minutes < 60) return `${minutes} min ${seconds % 60} s`;
  return `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

/** What is unknown is left out, which is not the same as zero. */
export function formatUsage(usage: Usage): string[] {
  const tokens = (count: number | null, what: string) => count !== null && `${compact.format(count)} ${what}`;
  const dollars = usage.cost_ticks === null ? null : usage.cost_ticks / TICKS_PER_DOLLAR;
  return [
    tokens(usage.input_tokens, "tokens in"),
    tokens(usage.cached_tokens, "cached"),
    tokens(usage.output_tokens, "out"),
    dollars !== null && (dollars > 0 && dollars < 0.01 ? "under $0.01" : `$${dollars.toFixed(2)}`),
  ].filter((part) => part !== false);
}
