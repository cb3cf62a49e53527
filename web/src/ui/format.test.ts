import { expect, test } from "vitest";
import { formatLimit, formatUsage } from "./format";

const unknown = {
  input_tokens: null,
  cached_tokens: null,
  output_tokens: null,
  cost_ticks: null,
  estimated_ticks: null,
};

test("usage tells unknown from zero, and a small cost from none", () => {
  expect(formatUsage(unknown, null)).toEqual([]);
  expect(formatUsage({ ...unknown, output_tokens: 5 }, null)).toEqual(["5 out", "cost unknown"]);
  expect(formatUsage({ ...unknown, output_tokens: 0, cost_ticks: 0 }, null)).toEqual(["0 out", "$0.00"]);
  expect(formatUsage({ ...unknown, cost_ticks: 5 }, null)).toEqual(["under $0.01"]);
  expect(formatUsage({ ...unknown, input_tokens: 12_340, cost_ticks: 1.5e10 }, "api_key")).toEqual([
    "12.3K tokens in",
    "$1.50",
  ]);
});

test("an estimate is marked, and a subscription is not billed", () => {
  const estimated = { ...unknown, cost_ticks: 1.2e9, estimated_ticks: 1e9 };
  expect(formatUsage(estimated, "api_key")).toEqual(["about $0.12"]);
  expect(formatUsage(estimated, "subscription")).toEqual(["about $0.12, not billed"]);
  expect(formatUsage({ ...estimated, cost_ticks: 5, estimated_ticks: 5 }, null)).toEqual([
    "about $0.01 or less",
  ]);
  expect(formatUsage({ ...unknown, output_tokens: 5 }, "subscription")).toEqual(["5 out", "not billed"]);
});

test("a limit is written as the hub reads it", () => {
  expect([formatLimit("count", 1e8), formatLimit("dollars", 1200.5)]).toEqual(["100,000,000", "$1,200.50"]);
  expect([4.2, 1800, 174_600].map((seconds) => formatLimit("seconds", seconds))).toEqual([
    "4.2s",
    "30m",
    "48.5h",
  ]);
});
