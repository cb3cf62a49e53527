import { useMedia } from "./useMedia";

// The style sheets switch at the same width.
const NARROW = matchMedia("(width < 860px)");

export function useNarrow(): boolean {
  return useMedia(NARROW);
}
