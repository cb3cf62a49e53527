import { useSession } from "./store";

/** Has the service worker keep the app's files, and offers a newer version when the hub has one. */
export function keepAppInstalled() {
  const workers = navigator.serviceWorker;
  if (!workers) return;
  let controlled = Boolean(workers.controller);
  workers.addEventListener("controllerchange", () => {
    // The files of the version that this page runs are gone. Drafts and edits outlast a reload.
    if (controlled) location.reload();
    controlled = true;
  });
  // The first download waits for the workspace. After that, any change of connection may be an upgrade.
  let lookedWhile: string | undefined;
  useSession.subscribe(({ connection, complete }) => {
    if (connection === lookedWhile || connection === "connecting" || !(controlled || complete)) return;
    lookedWhile = connection;
    // The hub is away, or storage is blocked. The app works all the same.
    lookForUpdate(workers).catch(() => {});
  });
}

async function lookForUpdate(workers: ServiceWorkerContainer) {
  const registration = await workers.register("/worker.js");
  function offer() {
    const { waiting, active } = registration;
    if (waiting && active) useSession.setState({ update: () => registration.waiting?.postMessage("start") });
  }
  offer();
  await registration.update();
  registration.installing?.addEventListener("statechange", offer);
  offer();
}
