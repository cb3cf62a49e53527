import { messageOf, Refusal, read, refusedWith, signIn } from "./api";
import { applyChanges, EMPTY } from "./replica";
import { pauseBeforeRetry, WAIT_SECONDS, waitOn } from "./socket";
import { useReplica, useSession } from "./store";

const SIGNED_OUT = 401;
const CURSOR_AHEAD = 409;

/** Keeps the replica equal to the hub's state for as long as the page is open. */
export async function keepInSync(): Promise<never> {
  let stale = true;
  for (;;) {
    try {
      await signInFromAddress();
      if (stale) await fetchState();
      stale = false;
      await followChanges();
      stale = true;
    } catch (error) {
      if (refusedWith(error, SIGNED_OUT)) {
        stale = true;
        useSession.setState({ connection: "signed_out" });
        useReplica.setState(EMPTY, true);
        await chanceOfSignIn();
      } else if (refusedWith(error, CURSOR_AHEAD)) {
        stale = true;
      } else {
        useSession.setState({ connection: "offline" });
        await pauseBeforeRetry();
      }
    }
  }
}

async function signInFromAddress() {
  const code = new URLSearchParams(location.hash.slice(1)).get("sign-in");
  if (code === null) return;
  try {
    await signIn(code);
    useSession.setState({ signInProblem: undefined });
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    // The cookie of an earlier visit may still be good, so this is shown only if it is not.
    useSession.setState({ signInProblem: messageOf(error) });
  }
  history.replaceState(null, "", location.pathname + location.search);
}

async function fetchState() {
  const [state, me] = await Promise.all([read("get_state", {}), read("whoami", {})]);
  useReplica.setState(applyChanges(EMPTY, state), true);
  useSession.setState({ connection: "live", me: me.name });
}

/** Returns when another workspace answers at this address. */
async function followChanges() {
  // The first call does not wait, so that the page knows at once that it is connected again.
  for (let wait = 0; ; wait = WAIT_SECONDS) {
    const replica = useReplica.getState();
    const changes = await waitOn("get_changes", { after: replica.cursor, wait });
    if (changes.workspace !== replica.workspace) return;
    useReplica.setState(applyChanges(replica, changes), true);
    useSession.setState({ connection: "live" });
  }
}

/** A sign-in link was opened in this tab, or perhaps in another. */
function chanceOfSignIn(): Promise<unknown> {
  return new Promise((resolve) => {
    addEventListener("hashchange", resolve, { once: true });
    addEventListener("focus", resolve, { once: true });
  });
}
