import { t } from "@lingui/core/macro";
import type { ReactNode } from "react";
import { Bar, Meter } from "./Meter";
import { ALL_MEASURES, type Measure, type Share } from "./measures";

type Props = {
  label: string;
  /** What the rows are, such as "Agent". */
  heading: string;
  shares: Share[];
  name: (name: string) => ReactNode;
  measures?: Measure[];
  /** Gets a bar in each row. */
  chosen: Measure;
  editBudget?: (name: string) => void;
};

export function Shares({ label, heading, shares, name, measures = ALL_MEASURES, chosen, editBudget }: Props) {
  const highest = Math.max(...shares.map((share) => chosen.amount(share) ?? 0));
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: what scrolls must be within reach of the keyboard
    <div className="shares" tabIndex={0}>
      <table aria-label={label}>
        <thead>
          <tr>
            <th scope="col">{heading}</th>
            {measures.map(({ title }) => (
              <th key={title} scope="col">
                {title}
              </th>
            ))}
            {editBudget && <th scope="col">{t`Fullest budget`}</th>}
          </tr>
        </thead>
        <tbody>
          {shares.map((share) => (
            <tr key={share.name}>
              <th scope="row">
                <div className="clipped">{name(share.name)}</div>
                {highest > 0 && <Bar share={(chosen.amount(share) ?? 0) / highest} />}
              </th>
              {measures.map(({ title, text, caveat }) => (
                <td key={title}>
                  {text(share)} <small>{caveat?.(share)}</small>
                </td>
              ))}
              {editBudget && (
                <td>
                  <button
                    type="button"
                    title={t`Set the limits of ${{ name: share.name }}`}
                    onClick={() => editBudget(share.name)}
                  >
                    {share.budget ? <Meter limit={share.budget} /> : t`No limit`}
                  </button>
                </td>
              )}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
