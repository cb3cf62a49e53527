import { t } from "@lingui/core/macro";
import type { LimitInForce } from "../sync/types";
import { formatCompact, formatDuration, formatLimit } from "../ui/format";
import { limitMeaning } from "./limitMeaning";

const NEARLY = 0.8;

export function formatAmount(unit: LimitInForce["unit"], amount: number): string {
  if (unit === "count") return formatCompact(amount);
  return unit === "seconds" && amount && amount < 3600 ? formatDuration(amount) : formatLimit(unit, amount);
}

/** How much of a budget is used. */
export function Meter({ limit }: { limit: LimitInForce }) {
  const { name, unit, value } = limit;
  const share = value === null ? 0 : value ? (limit.used ?? 0) / value : 1;
  const [used, all] = [limit.used ?? 0, value ?? 0].map((amount) => formatAmount(unit, amount)) as [
    string,
    string,
  ];
  const part = name.endsWith(".tokens")
    ? t`${used} of ${all} tokens`
    : name.endsWith(".runs")
      ? t`${used} of ${all} runs`
      : t`${used} of ${all}`;
  return (
    <span
      className="meter"
      title={limitMeaning(limit)}
      data-tone={share >= 1 ? "problem" : share >= NEARLY ? "warning" : undefined}
    >
      <small>{value === null ? t`${used}, no limit` : part}</small>
      <Bar share={share} />
    </span>
  );
}

export function Bar({ share }: { share: number }) {
  return (
    <span className="bar">
      <span style={{ width: `${100 * Math.min(Math.max(share, 0), 1)}%` }} />
    </span>
  );
}
