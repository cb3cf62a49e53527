import { t } from "@lingui/core/macro";
import { BOARD_COMMANDS, ISSUE_COMMANDS } from "../board/commands";
import { GENERAL_COMMANDS, PAGE_COMMANDS } from "../frame/commands";
import { INBOX_COMMANDS } from "../inbox/commands";
import { REVIEW_COMMANDS } from "../review/commands";
import { ISSUE_SEARCH } from "../search/source";
import { TRANSFER_COMMANDS } from "../transfer/commands";
import type { Group, Source } from "./registry";

/** In the order of the palette and the help sheet. */
export const GROUPS: Group[] = [
  { title: t`Issue`, commands: [...ISSUE_COMMANDS, ...REVIEW_COMMANDS] },
  { title: t`Board`, commands: [...BOARD_COMMANDS, ...TRANSFER_COMMANDS] },
  { title: t`Inbox`, commands: INBOX_COMMANDS },
  { title: t`Go to`, commands: PAGE_COMMANDS },
  { title: t`General`, commands: GENERAL_COMMANDS },
];

export const SOURCES: Source[] = [ISSUE_SEARCH];

export const COMMANDS = GROUPS.flatMap((group) => group.commands);
