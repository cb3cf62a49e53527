import { t } from "@lingui/core/macro";
import { language, locale } from "../i18n/language";
import type { LimitInForce, Run, Usage } from "../sync/types";

export const TICKS_PER_DOLLAR = 1e10;
const whole = new Intl.NumberFormat(language);
const compact = new Intl.NumberFormat(language, { notation: "compact", maximumFractionDigits: 1 });
// As the hub reads and writes it, in every language.
const money = new Intl.NumberFormat("en", { style: "currency", currency: "USD" });
export const clock = new Intl.DateTimeFormat(locale, { timeStyle: "short" });
export const day = new Intl.DateTimeFormat(locale, { dateStyle: "medium" });

export function formatCount(count: number): string {
  return whole.format(count);
}

export function formatCompact(count: number): string {
  return compact.format(count);
}

export function formatDuration(exactSeconds: number): string {
  const seconds = Math.max(1, Math.round(exactSeconds));
  const minutes = Math.floor(seconds / 60);
  const [h, min, s] = [Math.floor(minutes / 60), minutes % 60, seconds % 60];
  return h ? t`${h} h ${min} min` : min ? t`${min} min ${s} s` : t`${s} s`;
}

const shortDay = new Intl.DateTimeFormat(locale, { month: "short", day: "numeric", timeZone: "UTC" });

/** A day of the calendar, such as 2027-01-04, is the same in every time zone. */
export function formatDay(date: string): string {
  return shortDay.format(new Date(date));
}

export function isToday(moment: Date): boolean {
  return moment.toDateString() === new Date().toDateString();
}

/** In the viewer's time, as in "at 14:05". */
export function formatMoment(at: string): string {
  const moment = new Date(at);
  const [date, time] = [day.format(moment), clock.format(moment)];
  return isToday(moment) ? t`at ${time}` : t`on ${date} at ${time}`;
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
  const tokens = (count: number | null, say: (count: string) => string) =>
    count === null ? [] : say(formatCompact(count));
  const counts = [
    tokens(usage.input_tokens, (count) => t`${count} tokens in`),
    tokens(usage.cached_tokens, (count) => t`${count} cached`),
    tokens(usage.output_tokens, (count) => t`${count} out`),
  ].flat();
  const cost = formatCost(usage);
  if (!counts.length && !cost) return [];
  if (payer === "subscription") return [...counts, cost ? t`${cost}, not billed` : t`not billed`];
  return [...counts, cost ?? t`cost unknown`];
}

export function formatCost({
  cost_ticks,
  estimated_ticks,
}: Pick<Usage, "cost_ticks" | "estimated_ticks">): string | null {
  if (cost_ticks === null) return null;
  const dollars = cost_ticks / TICKS_PER_DOLLAR;
  if (dollars > 0 && dollars < 0.01) return estimated_ticks ? t`about $0.01 or less` : t`under $0.01`;
  const amount = money.format(dollars);
  return estimated_ticks ? t`about ${amount}` : amount;
}
