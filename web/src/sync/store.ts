import { inStorage } from "../ui/storage";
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
  painted,
  forget: forgetDrafts,
});

export const { useReplica, useSession, useUnsent } = sync;

/** What `useStored` has kept. The theme and the language have no workspace before their name, and stay. */
function forgetDrafts() {
  inStorage((storage) => {
    for (const key of Object.keys(storage)) if (key.includes("/")) storage.removeItem(key);
  });
}

/** Until React has drawn what it was given. A hidden tab draws no frames. */
function painted(): Promise<unknown> {
  return new Promise((resolve) => {
    setTimeout(resolve, 100);
    requestAnimationFrame(() => requestAnimationFrame(resolve));
  });
}
