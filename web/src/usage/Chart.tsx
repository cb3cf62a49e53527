import "uplot/dist/uPlot.min.css";
import { t } from "@lingui/core/macro";
import { useEffect, useRef, useState } from "react";
import uPlot from "uplot";
import { useIsDark } from "../frame/theme";
import { formatDay } from "../ui/format";
import { formatAmount } from "./Meter";
import type { Measure, Share } from "./measures";

const HEIGHT = 220;
/** A budget further above the bars than this would flatten them, so it is only named. */
const BUDGET_IN_VIEW = 4;
const DAY_STEPS = [1, 2, 3, 5, 7, 14, 30, 61, 122];
const TIME_STEPS = [1, 5, 15, 60, 300, 900, 1800, 3600, 7200, 18_000, 36_000, 180_000, 720_000, 3_600_000];
const WHOLE_STEPS = Array.from({ length: 14 }, (_, power) =>
  [1, 2, 5].map((step) => step * 10 ** power),
).flat();
const STEPS = { count: WHOLE_STEPS, dollars: WHOLE_STEPS.map((cents) => cents / 100), seconds: TIME_STEPS };

type Props = { days: Share[]; measure: Measure; budget: number | null };

/** A bar for each day. The table below it has the same figures, for those who cannot see this. */
export default function Chart({ days, measure, budget }: Props) {
  const holder = useRef<HTMLDivElement>(null);
  const [pointedAt, pointAt] = useState<number | null>();
  const dark = useIsDark();
  const amounts = days.map(measure.amount);
  const highest = Math.max(0, ...amounts.map(Number));
  const line = budget !== null && budget <= BUDGET_IN_VIEW * highest ? budget : null;

  // biome-ignore lint/correctness/useExhaustiveDependencies: a canvas keeps the colours that it was drawn with
  useEffect(() => {
    const element = holder.current as HTMLElement;
    const {
      color: text,
      accentColor: bar,
      borderColor: grid,
      outlineColor: warning,
      fontFamily,
    } = getComputedStyle(element);
    const axis = { stroke: text, font: `11px ${fontFamily}`, ticks: { show: false } };
    const top = Math.max(highest, line ?? 0) || 1;
    const plot = new uPlot(
      {
        width: element.clientWidth,
        height: HEIGHT,
        legend: { show: false },
        cursor: { y: false, points: { show: false }, drag: { x: false, y: false } },
        scales: { x: { time: false, range: [-0.5, days.length - 0.5] }, y: { range: [0, 1.1 * top] } },
        axes: [
          {
            ...axis,
            size: 28,
            space: 64,
            incrs: DAY_STEPS,
            grid: { show: false },
            values: (_, places) => places.map((place) => (days[place] ? formatDay(days[place].name) : "")),
          },
          {
            ...axis,
            size: 64,
            space: 40,
            incrs: STEPS[measure.unit],
            grid: { stroke: grid, width: 1 },
            values: (_, marks) => marks.map((mark) => formatAmount(measure.unit, mark)),
          },
        ],
        series: [
          {},
          {
            fill: bar,
            width: 0,
            points: { show: false },
            paths: uPlot.paths.bars?.({ size: [0.7, 40], radius: 0.12 }),
          },
          { stroke: warning, dash: [5, 4], points: { show: false } },
        ],
        hooks: { setCursor: [({ cursor }) => pointAt(cursor.idx)] },
      },
      [days.map((_, place) => place), days.map(measure.amount), days.map(() => line)],
      element,
    );
    const sizes = new ResizeObserver(() => plot.setSize({ width: element.clientWidth, height: HEIGHT }));
    sizes.observe(element);
    return () => {
      sizes.disconnect();
      plot.destroy();
    };
  }, [days, measure, highest, line, dark]);

  const day = days[pointedAt ?? -1] ?? days.at(-1);
  const amount = budget !== null && formatAmount(measure.unit, budget);
  return (
    <figure className="chart">
      <figcaption>
        {day && (
          <span>
            <span className="muted">{formatDay(day.name)}</span> <strong>{measure.text(day)}</strong>{" "}
            <small>{measure.caveat?.(day)}</small>
          </span>
        )}
        {amount && (
          <small className={line === null ? undefined : "budget-line"}>{t`Budget: ${amount} a day`}</small>
        )}
      </figcaption>
      <div
        ref={holder}
        role="img"
        aria-label={t`${{ measure: measure.title }} by day. The table has the same figures.`}
      />
    </figure>
  );
}
