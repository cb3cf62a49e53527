import { useState } from "react";

/** Which rows the reader has folded or unfolded. Rows cannot hold that, as they go when out of view. */
export function useToggles<Id>() {
  const [chosen, setChosen] = useState<ReadonlyMap<Id, boolean>>(new Map());
  function choose(ids: Id[], open: boolean) {
    setChosen(new Map([...chosen, ...ids.map((id) => [id, open] as const)]));
  }
  return [chosen, choose] as const;
}
