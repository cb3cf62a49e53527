import { plural, t } from "@lingui/core/macro";
import type { LimitInForce, Output } from "../sync/types";
import { formatCompact, formatCost, formatCount, formatDuration, TICKS_PER_DOLLAR } from "../ui/format";

export type Share = Output<"get_usage">["total"];

export type Measure = {
  title: string;
  unit: LimitInForce["unit"];
  /** The workspace's daily budget for it. */
  budget?: string;
  /** Null is unknown, or nothing. */
  amount: (share: Share) => number | null;
  text: (share: Share) => string;
  /** What the amount leaves out. */
  caveat?: (share: Share) => string | undefined;
};

const NOTHING = "–";

function dollars(ticks: number | null): number | null {
  return ticks === null ? null : ticks / TICKS_PER_DOLLAR;
}

export function hasActivity({ runs, seconds, tokens, billed, subscribed }: Share): boolean {
  return (
    Boolean(runs || seconds) || [tokens, billed.cost_ticks, subscribed.cost_ticks].some((n) => n !== null)
  );
}

export const MEASURES = {
  billed: {
    title: t`Billed`,
    unit: "dollars",
    budget: "workspace.cost",
    amount: ({ billed }) => dollars(billed.cost_ticks),
    text: ({ billed, unpriced_runs }) => formatCost(billed) ?? (unpriced_runs ? t`Unknown` : NOTHING),
    caveat: ({ billed, unpriced_runs: runs }) =>
      runs && billed.cost_ticks !== null
        ? plural(runs, { one: "and # run of unknown cost", other: "and # runs of unknown cost" })
        : undefined,
  },
  subscribed: {
    title: t`Not billed`,
    unit: "dollars",
    amount: ({ subscribed }) => dollars(subscribed.cost_ticks),
    text: ({ subscribed }) =>
      formatCost(subscribed) ?? (subscribed.output_tokens === null ? NOTHING : t`Unknown`),
  },
  tokens: {
    title: t`Tokens`,
    unit: "count",
    budget: "workspace.tokens",
    amount: ({ tokens }) => tokens,
    text: (share) =>
      share.tokens !== null ? formatCompact(share.tokens) : hasActivity(share) ? t`Unknown` : NOTHING,
  },
  runs: {
    title: t`Runs`,
    unit: "count",
    budget: "workspace.runs",
    amount: ({ runs }) => runs,
    text: ({ runs }) => formatCount(runs),
  },
  time: {
    title: t`Time`,
    unit: "seconds",
    budget: "workspace.time",
    amount: ({ seconds }) => seconds,
    text: ({ seconds }) => (seconds ? formatDuration(seconds) : NOTHING),
  },
} satisfies Record<string, Measure>;

export const ALL_MEASURES: Measure[] = Object.values(MEASURES);
