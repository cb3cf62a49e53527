import { t } from "@lingui/core/macro";
import { LoaderCircle, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import stripAnsi from "strip-ansi";

/** Plain text in which `backticks` mark commands, as in the hub's sentences. */
export function Sentence({ text }: { text: string }) {
  const pieces = stripAnsi(text).split(/`([^`]+)`/);
  // biome-ignore lint/suspicious/noArrayIndexKey: the pieces of a sentence have no identity but their place
  return pieces.map((piece, index) => (index % 2 ? <code key={index}>{piece}</code> : piece));
}

export function Problem({ text }: { text: string | undefined }) {
  if (!text) return null;
  return (
    <p className="problem" role="alert">
      <Sentence text={text} />
    </p>
  );
}

type BannerProps = { icon: LucideIcon; tone?: "warning"; children: ReactNode };

export function Banner({ icon: Icon, tone, children }: BannerProps) {
  return (
    <div className="banner" data-tone={tone} role="status">
      <Icon />
      <div>{children}</div>
    </div>
  );
}

type EmptyProps = { icon: LucideIcon; title: string; children?: ReactNode };

export function Empty({ icon: Icon, title, children }: EmptyProps) {
  return (
    <div className="empty">
      <Icon />
      <h2>{title}</h2>
      {children}
    </div>
  );
}

export function Spinner() {
  return <LoaderCircle className="spinner" />;
}

export function Loading({ what }: { what?: string }) {
  return (
    <p className="loading" role="status">
      <Spinner /> {what ? t`Loading ${what}…` : t`Loading…`}
    </p>
  );
}
