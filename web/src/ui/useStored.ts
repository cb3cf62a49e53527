import { useState } from "react";
import { useReplica } from "../sync/store";
import { inStorage } from "./storage";

/** State that outlives its component and the tab, such as a draft. Setting `initial` again forgets it. */
export function useStored<T>(name: string, initial: T): [T, (value: T) => void] {
  const key = `${useReplica((replica) => replica.workspace)}/${name}`;
  const [value, setValue] = useState<T>(
    () => inStorage((storage) => JSON.parse(storage.getItem(key) ?? "null")) ?? initial,
  );
  function store(next: T) {
    setValue(next);
    inStorage((storage) =>
      next === initial ? storage.removeItem(key) : storage.setItem(key, JSON.stringify(next)),
    );
  }
  return [value, store];
}
