import { useSearchParams } from "wouter";

/** Whether a list's form for a new entry is open. That is in the address as `?new`, so that a link can open it. */
export function useNewParameter(): [boolean, (open: boolean) => void] {
  const [parameters] = useSearchParams();
  // By the address as it is then, as a form that succeeded has already led elsewhere.
  const set = (open: boolean) => history.replaceState(null, "", `${location.pathname}${open ? "?new" : ""}`);
  return [parameters.has("new"), set];
}
