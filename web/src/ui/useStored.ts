import { useState } from "react";
import { useReplica } from "../sync/store";

/** State that outlives its component and the tab, such as a draft. Setting `initial` again forgets it. */
export function useStored<T>(name: string, initial: T): [T, (value: T) => void] {
  const key = `${useReplica((replica) => replica.workspace)}/${name}`;
  const [value, setValue] = useState<T>(() => {
    try {
      return JSON.parse(localStorage.getItem(key) ?? "null") ?? initial;
    } catch {
      return initial;
    }
  });
  function store(next: T) {
    setValue(next);
    try {
      if (next === initial) localStorage.removeItem(key);
      else localStorage.setItem(key, JSON.stringify(next));
    } catch {
      // Storage is full or switched off, so the value lasts as long as the component.
    }
  }
  return [value, store];
}
