import type { ReactNode } from "react";
import { Link } from "wouter";
import logo from "./logo.svg";

export function TopBar({ children }: { children: ReactNode }) {
  return (
    <header className="top-bar">
      <Link href="/" className="brand" aria-label="Quarterdeck">
        <img src={logo} alt="" width={20} height={20} />
        <span className="wide-only">Quarterdeck</span>
      </Link>
      {children}
    </header>
  );
}
