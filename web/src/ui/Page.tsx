import { t } from "@lingui/core/macro";
import { ChevronRight } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { TopBar } from "./TopBar";

type Props = {
  title: string;
  /** The list that this page is an entry of. */
  parent?: { title: string; href: string };
  /** Below the top bar, at full width. */
  banners?: ReactNode;
  /** Controls in the top bar, after the title. */
  actions?: ReactNode;
  /** The content scrolls by itself and takes the whole width, as a virtual list does. */
  fill?: boolean;
  children: ReactNode;
};

/** A page's title, top bar and main part. */
export function Page({ title, parent, banners, actions, fill, children }: Props) {
  return (
    <main className="fill">
      <title>{`${title} · Quarterdeck`}</title>
      <TopBar>
        {parent && (
          <nav aria-label={t`Breadcrumb`}>
            <Link href={parent.href}>{parent.title}</Link>
            <ChevronRight />
          </nav>
        )}
        <h1 className="clipped">{title}</h1>
        {actions}
      </TopBar>
      {banners}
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
