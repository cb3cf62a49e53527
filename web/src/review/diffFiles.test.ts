import { expect, test } from "vitest";
import { diffFiles } from "./diffFiles";

const PATCH = String.raw`diff --git "a/\355\225\234 \"q\".txt" "b/\355\225\234 \"q\".txt"
index 1111111..2222222 100644
--- "a/\355\225\234 \"q\".txt"
+++ "b/\355\225\234 \"q\".txt"
@@ -9,2 +9,3 @@ def f():
 same
--- looks like a header
+diff --git a/fake b/fake
+end
\ No newline at end of file
diff --git a/old name.txt b/new name.txt
similarity index 100%
rename from old name.txt
rename to new name.txt
diff --git a/run.sh b/run.sh
old mode 100644
new mode 100755
diff --git a/logo.png b/logo.png
new file mode 100644
index 0000000..3333333
GIT binary patch
literal 3
KcmZQzWC8#H2LJ>B

literal 0
HcmV?d00001

diff --git a/gone.bin b/gone.bin
deleted file mode 100644
index 3333333..0000000
Binary files a/gone.bin and /dev/null differ
diff --git "a/two\nlines\342\200\256" "b/two\nlines\342\200\256"
new file mode 120000
index 0000000..4444444
--- /dev/null
+++ "b/two\nlines\342\200\256"
@@ -0,0 +1 @@
+target
`;

test("each file has its real name and says what happened to it", () => {
  expect(diffFiles(PATCH).map(({ path, notes }) => [path, ...notes])).toEqual([
    ['한 "q".txt'],
    ["new name.txt", "renamed from old name.txt"],
    ["run.sh", "mode 100644 → 100755"],
    ["logo.png", "new", "binary"],
    ["gone.bin", "deleted", "binary"],
    ["two<U+000A>lines<U+202E>", "new", "symbolic link"],
  ]);
});

test("lines are numbered, and those that look like headers stay lines", () => {
  const [file] = diffFiles(PATCH);
  expect(file).toMatchObject({ additions: 2, deletions: 1 });
  expect(file?.lines.map((line) => [line.type, line.oldNumber, line.newNumber, line.text])).toEqual([
    ["hunk", undefined, undefined, "From line 9"],
    ["context", 9, 9, "same"],
    ["removed", 10, undefined, "-- looks like a header"],
    ["added", undefined, 10, "diff --git a/fake b/fake"],
    ["added", undefined, 11, "end"],
    ["remark", undefined, undefined, "No newline at end of file"],
  ]);
});

test("an empty patch has no files", () => {
  expect(diffFiles("")).toEqual([]);
});
