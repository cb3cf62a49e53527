/** All of search that is in the first load. */

import { t } from "@lingui/core/macro";
import type { Source } from "../commands/registry";

const AFTER_FIRST_SCREEN_MS = 2000;

const load = () => import("./results");

export const ISSUE_SEARCH: Source = {
  title: t`Issues`,
  find: async (typed) => (await load()).findIssues(typed),
};

/** So that the index is ready before the first keystroke. If this fails, that keystroke says why. */
export function indexSoon() {
  setTimeout(
    () =>
      load().then(
        ({ searcher }) => searcher(),
        () => {},
      ),
    AFTER_FIRST_SCREEN_MS,
  );
}
