import type { ReactNode } from "react";
import { TopBar } from "./TopBar";

type Props = {
  title: string;
  /** Controls in the top bar, after the title. */
  actions?: ReactNode;
  /** The content scrolls by itself and takes the whole width, as a virtual list does. */
  fill?: boolean;
  children: ReactNode;
};

/** A page's title, top bar and main part. */
export function Page({ title, actions, fill, children }: Props) {
  return (
    <main className="fill">
      <title>{`${title} · Quarterdeck`}</title>
      <TopBar>
        <h1 className="clipped">{title}</h1>
        {actions}
      </TopBar>
      {fill ? (
        children
      ) : (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: what scrolls must be within reach of the keyboard
        <div className="page" tabIndex={0}>
          <div>{children}</div>
        </div>
      )}
    </main>
  );
}
