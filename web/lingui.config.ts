import { readdirSync } from "node:fs";
import { formatter } from "@lingui/format-po";

const folders = readdirSync("src").filter((name) => !name.includes("."));

export default {
  sourceLocale: "en",
  locales: ["en", "ko"],
  catalogs: folders.map((name) => ({
    path: `src/${name}/locales/{locale}`,
    include: [`src/${name}`, ...(name === "frame" ? ["src/*.tsx"] : [])],
    exclude: ["**/*.test.ts", "**/*.generated.ts"],
  })),
  // With no line numbers, a catalog changes only when a message does.
  format: formatter({ origins: false, printPlaceholdersInComments: false }),
  // A module that uses `t` thereby waits for the catalog, so `t` also works outside functions.
  runtimeConfigModule: { i18n: ["/src/i18n/language", "i18n"] },
};
