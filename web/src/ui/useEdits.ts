import type { ChangeEvent } from "react";
import { useStored } from "./useStored";

const UNEDITED = {};

/**
 * The fields of a form over a record, as text. Only those that were edited are kept and sent, so the others follow
 * what anyone else changes. The edits go to local storage, so they must hold no secret.
 */
export function useEdits<Name extends string>(storedAs: string, saved: Record<Name, string>) {
  const [edits, setEdits] = useStored<Partial<Record<Name, string>>>(storedAs, UNEDITED);
  const values = { ...saved, ...edits } as Record<Name, string>;
  const isEdited = (name: Name) => values[name] !== saved[name];
  function set(fields: Partial<Record<Name, string>>) {
    const differing = Object.entries({ ...edits, ...fields }).filter(
      ([name, text]) => text !== saved[name as Name],
    );
    setEdits(differing.length ? (Object.fromEntries(differing) as typeof edits) : UNEDITED);
  }
  return {
    values,
    edited: (Object.keys(saved) as Name[]).some(isEdited),
    discard: () => setEdits(UNEDITED),
    set,
    bind: (name: Name) => ({
      value: values[name],
      onChange: ({ target }: ChangeEvent<{ value: string }>) => set({ [name]: target.value } as typeof edits),
    }),
    /** Undefined, which JSON leaves out, for a field that is as it was saved. */
    given: <Value>(name: Name, parse: (text: string) => Value) =>
      isEdited(name) ? parse(values[name]) : undefined,
  };
}

export type Edits<Name extends string> = ReturnType<typeof useEdits<Name>>;

export function orNull(text: string): string | null {
  return text.trim() || null;
}

export function linesOf(text: string): string[] {
  return text.split("\n").flatMap((line) => line.trim() || []);
}
