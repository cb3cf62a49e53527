import { applyChanges, EMPTY, type Replica } from "./replica";
import type { State } from "./types";

type Sketch = { [Field in keyof State]?: State[Field] extends (infer R)[] ? Partial<R>[] : State[Field] };

/** For tests: a page of changes whose records have only the fields that matter to the test. */
export function changesOf(sketch: Sketch): State {
  return { workspace: "w", cursor: 1, removed: [], ...sketch } as State;
}

export function replicaOf(sketch: Sketch): Replica {
  return applyChanges(EMPTY, changesOf(sketch));
}
