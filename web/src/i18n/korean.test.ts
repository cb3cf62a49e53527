import { expect, test, vi } from "vitest";

test("a browser that prefers Korean gets it", async () => {
  vi.stubGlobal("navigator", { languages: ["fr", "ko-KR", "en"] });
  const { t } = await import("./language").then(({ i18n }) => i18n);
  const { messages } = await import("./korean");
  expect(Object.keys(messages).map((id) => t(id))).toContain("보드");
});
