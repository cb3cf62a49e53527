import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import type { Language } from "../i18n/language";
import type { Issue } from "../sync/types";
import type { Option } from "../ui/options";

/** What a person would say, in each language. `{}` marks the place of an argument. */
export type Phrases = Record<Language, [string, ...string[]]>;

export type Context = {
  /** The issue whose card has the focus, or else the one whose page is open. */
  issue?: Issue;
};

export type Action = {
  /** What can be given as the argument. The palette asks for it. */
  choices?: (typed: string) => Option[];
  /** The choices that hold now. */
  selected?: string[];
  run: (argument: string) => void;
};

export type Command = {
  title: string;
  icon: LucideIcon;
  /** A key, as in `c`, `shift+c` or `mod+k`, or two in a row, as in `g b`. Commas part alternatives. */
  keys?: string;
  say: Phrases;
  /** Only for keys and voice, such as a step from card to card. */
  unlisted?: boolean;
  /** Nothing where the command does not apply. */
  action: (context: Context) => Action | false | undefined;
};

export type Group = { title: string; commands: Command[] };

/** Further results for what is typed in the palette. They are listed as given, after the commands. */
export type Source = {
  title: string;
  find: (typed: string) => Result[] | Promise<Result[]>;
};

export type Result = Option & {
  /** Drawn in place of the label and the hint. */
  content?: ReactNode;
  run: () => void;
};

/** For a command that always applies. */
export function always(run: () => void): Command["action"] {
  return () => ({ run });
}

/** Applies while the page has a usable control marked `data-command={name}`, and does what a click on it does. */
export function pressing(name: string): Command["action"] {
  return () => {
    const control = document.querySelector<HTMLElement>(`[data-command="${name}"]:not(:disabled)`);
    if (!control) return undefined;
    return { run: () => (control.matches("input, textarea") ? control.focus() : control.click()) };
  };
}
