import { database } from "./database";
import { read } from "./http";
import { connectAnew } from "./socket";
import { Sync } from "./sync";

export type { Session } from "./session";

/** A hash of the hub's types, from the build. */
declare const RECORD_SHAPE: string;

export const otherTabs = new BroadcastChannel("quarterdeck");

export const sync = new Sync({
  database: database("quarterdeck"),
  shape: RECORD_SHAPE,
  connect: connectAnew,
  read,
  tell: (news) => otherTabs.postMessage(news),
  forget: forgetDrafts,
});

export const { useReplica, useSession, useUnsent } = sync;

/** What `useStored` has kept. */
function forgetDrafts(workspace: string) {
  try {
    for (const key of Object.keys(localStorage))
      if (key.startsWith(`${workspace}/`)) localStorage.removeItem(key);
  } catch {
    // Storage is switched off, so it holds none.
  }
}
