import { t } from "@lingui/core/macro";
import { parsePatch, type StructuredPatch } from "diff";
import { spellOut } from "../ui/spellOut";

export type Line = {
  id: string;
  type: "hunk" | "context" | "added" | "removed" | "remark";
  text: string;
  oldNumber?: number;
  newNumber?: number;
};

export type DiffFile = {
  id: string;
  type: "file";
  path: string;
  /** What happened to it besides its lines, such as "renamed from a.txt". */
  notes: string[];
  additions: number;
  deletions: number;
  lines: Line[];
};

const SPECIAL_MODES: Record<string, string> = {
  "100755": t`executable`,
  "120000": t`symbolic link`,
  "160000": t`submodule`,
};

export function diffFiles(patch: string): DiffFile[] {
  const seen = new Set<string>();
  // A file at a time, because the parser passes over git's mark of a binary patch.
  return patch.split(/(?<=\n)(?=diff --git )/).flatMap((section) => {
    const [file] = section ? parsePatch(section) : [];
    if (!file) return [];
    const path = pathOf(file.isDelete ? file.oldFileName : file.newFileName);
    // A file that became a link is there twice: deleted, then new.
    const id = seen.has(path) ? `${path}\0again` : path;
    seen.add(path);
    const lines = linesOf(file, id);
    const count = (type: Line["type"]) => lines.filter((line) => line.type === type).length;
    const notes = notesOn(file, file.isBinary || section.includes("\nGIT binary patch\n"));
    return [{ id, type: "file", path, notes, additions: count("added"), deletions: count("removed"), lines }];
  });
}

function pathOf(name = ""): string {
  return spellOut(name.replace(/^[ab]\//, ""));
}

function notesOn(file: StructuredPatch, binary: boolean): string[] {
  const { oldMode, newMode } = file;
  const earlier = pathOf(file.oldFileName);
  return [
    file.isCreate && t`new`,
    file.isDelete && t`deleted`,
    file.isRename && t`renamed from ${earlier}`,
    file.isCopy && t`copied from ${earlier}`,
    oldMode && newMode ? t`mode ${oldMode} → ${newMode}` : SPECIAL_MODES[newMode ?? oldMode ?? ""],
    binary && t`binary`,
  ].filter((note) => typeof note === "string");
}

function linesOf(file: StructuredPatch, fileId: string): Line[] {
  const lines: Line[] = [];
  const add = (line: Omit<Line, "id">) => lines.push({ id: `${fileId}\0${lines.length}`, ...line });
  for (const hunk of file.hunks) {
    let [oldNumber, newNumber] = [hunk.oldStart, hunk.newStart];
    if (newNumber > 1) add({ type: "hunk", text: t`From line ${newNumber}` });
    for (const line of hunk.lines) {
      const text = line.slice(1).replace(/\r$/, "");
      if (line[0] === "+") add({ type: "added", text, newNumber: newNumber++ });
      else if (line[0] === "-") add({ type: "removed", text, oldNumber: oldNumber++ });
      else if (line[0] === "\\") add({ type: "remark", text: text.trim() });
      else add({ type: "context", text, oldNumber: oldNumber++, newNumber: newNumber++ });
    }
  }
  return lines;
}
