import { expect, test } from "vitest";
import { formatUsage } from "./format";

const unknown = { input_tokens: null, cached_tokens: null, output_tokens: null, cost_ticks: null };

test("usage tells unknown from zero, and a small cost from none", () => {
  expect(formatUsage(unknown)).toEqual([]);
  expect(formatUsage({ ...unknown, output_tokens: 0, cost_ticks: 0 })).toEqual(["0 out", "$0.00"]);
  expect(formatUsage({ ...unknown, cost_ticks: 5 })).toEqual(["under $0.01"]);
  expect(formatUsage({ ...unknown, input_tokens: 12_340, cost_ticks: 1.5e10 })).toEqual([
    "12.3K tokens in",
    "$1.50",
  ]);
});
