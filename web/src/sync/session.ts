import type { Edit } from "./database";

export type Session = {
  connection: "connecting" | "live" | "offline" | "signed_out";
  /** The name of the member who is signed in. */
  me: string;
  /** Until then the replica holds only the board's first screen: count nothing, and call nothing missing. */
  complete: boolean;
  /** Why the link that opened this page did not sign it in. */
  signInProblem?: string;
  /** A newer version of the app is ready, and this starts it. */
  update?: () => void;
};

export type Unsent = {
  waiting: Edit[];
  refused: Edit[];
  /** Their author is no longer signed in here, so they are in this tab's memory alone. */
  stranded: Edit[];
  /** Storage refused a waiting edit, so closing the tab would lose it. */
  atRisk: boolean;
  /** Storage refused the copy of the workspace, so the app will not open offline with today's data. */
  copyFailed: boolean;
};

export const NOTHING_UNSENT: Unsent = {
  waiting: [],
  refused: [],
  stranded: [],
  atRisk: false,
  copyFailed: false,
};
