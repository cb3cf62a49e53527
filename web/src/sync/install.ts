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
  // Not while the workspace loads, and again after each restart of the hub, which may have been an upgrade.
  let wasReady = false;
  useSession.subscribe(({ connection, complete }) => {
    const ready = connection === "live" && complete;
    // Without a worker, as where storage is blocked, the app still works online.
    if (ready && !wasReady) lookForUpdate(workers).catch(() => {});
    wasReady = ready;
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
