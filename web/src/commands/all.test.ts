// @vitest-environment happy-dom
import { expect, test } from "vitest";
import { replicaOf } from "../sync/samples";
import { COMMANDS } from "./all";
import { shortcutsOf, strokeOf } from "./strokes";

const [ISSUE] = replicaOf({ issues: [{ id: "1", key: "APP-1", labels: [] }] }).issues.values();
const STROKE = /^(mod\+)?((shift\+)?([a-z]|up|down|left|right|enter|escape|backspace)|[^\sa-zA-Z])$/;

function repeated(words: string[]): string[] {
  return words.filter((word, index) => words.indexOf(word) !== index);
}

test.each(COMMANDS)("$title can be said in English and in Korean", (command) => {
  const action = command.action({ issue: ISSUE });
  for (const [phrases, letters] of [
    [command.say.en, /[a-z]/i],
    [command.say.ko, /\p{Script=Hangul}/u],
  ] as const) {
    expect(phrases.length).toBeGreaterThan(0);
    for (const phrase of phrases) {
      expect(phrase).toMatch(letters);
      if (action) expect(phrase.includes("{}"), `the argument in "${phrase}"`).toBe(Boolean(action.choices));
    }
  }
});

test("no two commands share a title or a phrase", () => {
  expect(repeated(COMMANDS.map((command) => command.title))).toEqual([]);
  const phrases = COMMANDS.flatMap((command) => Object.values(command.say).flat());
  expect(repeated(phrases.map((phrase) => phrase.toLowerCase()))).toEqual([]);
});

test("every shortcut can be pressed, and none is the same as another or its start", () => {
  const shortcuts = COMMANDS.flatMap(shortcutsOf);
  const canBePressed = (strokes: string[]) => strokes.length <= 2 && strokes.every((key) => STROKE.test(key));
  expect(shortcuts.filter((keys) => !canBePressed(keys.split(" ")))).toEqual([]);
  expect(repeated(shortcuts)).toEqual([]);
  expect(shortcuts.filter((keys) => shortcuts.some((other) => other.startsWith(`${keys} `)))).toEqual([]);
});

test.each([
  [{ key: "ㅎ", code: "KeyG" }, "g"],
  [{ key: "Process", code: "KeyG" }, "g"],
  [{ key: "ㅌ", code: "KeyX", shiftKey: true }, "shift+x"],
  [{ key: "ㅏ", code: "KeyK", metaKey: true }, "mod+k"],
  [{ key: "j", code: "KeyC" }, "j"], // Dvorak
  [{ key: "C", code: "KeyC" }, "c"], // Caps Lock
  [{ key: "?", code: "Slash", shiftKey: true }, "?"],
  [{ key: "ArrowDown", code: "ArrowDown" }, "down"],
  [{ key: "c", code: "KeyC", altKey: true }, undefined],
])("%o is the key %s", (press, stroke) => {
  expect(strokeOf(new KeyboardEvent("keydown", press))).toBe(stroke);
});
