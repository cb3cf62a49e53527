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

/** For tests: picks among options, the same way each time for one seed. */
export function seeded(seed: number) {
  let state = seed;
  return <T>(options: readonly T[]): T => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return options[Math.floor((state / 2 ** 32) * options.length)] as T;
  };
}
