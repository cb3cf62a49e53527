import { messageOf, post, Refusal } from "./http";
import { pauseBeforeRetry } from "./socket";
import { otherTabs, sync, useSession, useUnsent } from "./store";

/** Keeps the replica in step with the hub for as long as the page is open. */
export async function keepInSync(): Promise<never> {
  otherTabs.onmessage = ({ data }) => sync.hear(data);
  // A socket can outlive the network that it was on without closing.
  addEventListener("offline", () => sync.reconnect());
  addEventListener("hashchange", () => signInCode() && sync.reconnect());
  addEventListener("beforeunload", (event) => {
    const { atRisk, stranded } = useUnsent.getState();
    if (atRisk || stranded.length) event.preventDefault();
  });
  await Promise.all([sync.open(), signInFromAddress()]);
  for (;;) {
    if (!(await sync.connect())) {
      await (useSession.getState().connection === "signed_out" ? chanceOfSignIn() : pauseBeforeRetry());
    }
    await signInFromAddress();
  }
}

/** Ends this browser's access and removes its data, unsent edits included. `SignOut` asks about those. */
export async function signOut() {
  await post("sign_out", {});
  await sync.signOut();
}

function signInCode(): string | null {
  return new URLSearchParams(location.hash.slice(1)).get("sign-in");
}

async function signInFromAddress() {
  const code = signInCode();
  if (code === null) return;
  try {
    await post("sign_in", { code });
  } catch (error) {
    if (!(error instanceof Refusal)) return;
    // The cookie of an earlier visit may still be good, so this is shown only if it is not.
    useSession.setState({ signInProblem: messageOf(error) });
  }
  history.replaceState(null, "", location.pathname + location.search);
}

/** A sign-in link was opened in this tab, or perhaps in another. */
function chanceOfSignIn(): Promise<unknown> {
  return new Promise((resolve) => {
    addEventListener("hashchange", resolve, { once: true });
    addEventListener("focus", resolve, { once: true });
    otherTabs.addEventListener("message", resolve, { once: true });
  });
}
