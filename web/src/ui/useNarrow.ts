import { useSyncExternalStore } from "react";

// The style sheets switch at the same width.
const narrow = matchMedia("(width < 860px)");

function subscribe(changed: () => void) {
  narrow.addEventListener("change", changed);
  return () => narrow.removeEventListener("change", changed);
}

export function useNarrow(): boolean {
  return useSyncExternalStore(subscribe, () => narrow.matches);
}
