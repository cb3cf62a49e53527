import type { ReactNode } from "react";

export function TopBar({ children }: { children: ReactNode }) {
  return <header className="top-bar">{children}</header>;
}
