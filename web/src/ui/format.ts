import type { LimitInForce, Run, Usage } from "../sync/types";

const TICKS_PER_DOLLAR = 1e10;
const whole = new Intl.NumberFormat("en");
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });
const money = new Intl.NumberFormat("en", { style: "currency", currency: "USD" });
export const clock = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });
export const day = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });

export function formatCount(count: number): string {
  return whole.format(count);
}

export function plural(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export function formatDuration(exactSeconds: number): string {
  const seconds = Math.max(1, Math.round(exactSeconds));
  const minutes = Math.floor(seconds / 60);
  if (minutes < 1) return `${seconds} s`;
  if (minutes < 60) return `${minutes} min ${seconds % 60} s`;
  return `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

export function isToday(moment: Date): boolean {
  return moment.toDateString() === new Date().toDateString();
}

/** In the viewer's time, as in "at 14:05". */
export function formatMoment(at: string): string {
  const moment = new Date(at);
  return `${isToday(moment) ? "" : `on ${day.format(moment)} `}at ${clock.format(moment)}`;
}

/** In a form that `set_limit` takes. */
export function formatLimit(unit: LimitInForce["unit"], amount: number): string {
  if (unit === "count") return formatCount(amount);
  if (unit === "dollars") return money.format(amount);
  const [seconds, suffix] = amount >= 3600 ? [3600, "h"] : amount >= 120 ? [60, "m"] : [1, "s"];
  return `${Number((amount / seconds).toFixed(1))}${suffix}`;
}

/** An unknown count is left out, which is not the same as zero. */
export function formatUsage(usage: Usage, payer: Run["payer"]): string[] {
  const tokens = (count: number | null, what: string) =>
    count === null ? [] : `${compact.format(count)} ${what}`;
  const counts = [
    tokens(usage.input_tokens, "tokens in"),
    tokens(usage.cached_tokens, "cached"),
    tokens(usage.output_tokens, "out"),
  ].flat();
  const cost = formatCost(usage);
  if (!counts.length && !cost) return [];
  if (payer === "subscription") return [...counts, cost ? `${cost}, not billed` : "not billed"];
  return [...counts, cost ?? "cost unknown"];
}

function formatCost({ cost_ticks, estimated_ticks }: Usage): string | null {
  if (cost_ticks === null) return null;
  const dollars = cost_ticks / TICKS_PER_DOLLAR;
  if (dollars > 0 && dollars < 0.01) return estimated_ticks ? "about $0.01 or less" : "under $0.01";
  return `${estimated_ticks ? "about " : ""}${money.format(dollars)}`;
}
