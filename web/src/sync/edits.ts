import { COMMENT_EDITS } from "./commentEdits";
import { INBOX_EDITS } from "./inboxEdits";
import { ISSUE_EDITS } from "./issueEdits";
import type { Local } from "./local";
import type { Input, Operation } from "./types";

/** The operations that work offline. Only those belong here that still make sense days later. */
const EDITS = { ...ISSUE_EDITS, ...COMMENT_EDITS, ...INBOX_EDITS };

export type Editing = keyof typeof EDITS;

export function worksOffline(name: Operation): name is Editing {
  return Object.hasOwn(EDITS, name);
}

/** Undefined for an edit that another version of the app left in the outbox. It is sent all the same. */
export function localOf(name: Editing): Local<Input<Editing>> | undefined {
  return EDITS[name];
}
