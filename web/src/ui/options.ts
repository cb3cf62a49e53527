import { Combobox } from "@base-ui/react/combobox";
import type { ReactNode } from "react";

export type Option<Value extends string = string> = {
  value: Value;
  label: string;
  icon?: ReactNode;
  hint?: string;
  group?: string;
  /** Further words that find it, and are not shown. */
  aliases?: string[];
};

/** Stands for null in a list. No name or key has a space in it. */
export const NONE = " ";

/** Enter takes the first match, so a whole name beats part of one, and that beats a hint or an alias. */
export function useMatching() {
  const { contains, startsWith } = Combobox.useFilter();
  return <Found extends Option>(options: Found[], typed: string): Found[] => {
    const closeness = ({ label, hint = "", aliases = [] }: Found) =>
      [
        label.toLowerCase() === typed.toLowerCase(),
        startsWith(label, typed),
        contains(label, typed),
        [hint, ...aliases].some((words) => contains(words, typed)),
      ].indexOf(true);
    return options.filter((option) => closeness(option) >= 0).sort((a, b) => closeness(a) - closeness(b));
  };
}
