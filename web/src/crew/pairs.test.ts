import { expect, test } from "vitest";
import { pairsOf } from "./pairs";

test("a value may hold the separator, and blank lines are passed over", () => {
  expect(pairsOf("A=b=c\n\n B = \r\n", "=")).toEqual({ A: "b=c", B: "" });
  expect(pairsOf("Referer: https://a.example", ":")).toEqual({ Referer: "https://a.example" });
});

test("a line with no name is refused by its number", () => {
  expect(() => pairsOf("A=b\n\nsecret", "=")).toThrow("Line 3 needs a name, then “=”, then a value.");
});
