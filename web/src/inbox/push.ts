import { t } from "@lingui/core/macro";
import { read, write } from "../sync/api";
import { KINDS } from "./kinds";

const labels = Object.fromEntries(Object.entries(KINDS).map(([kind, { label }]) => [kind, label]));

async function manager(): Promise<PushManager | undefined> {
  return (await navigator.serviceWorker?.getRegistration())?.pushManager;
}

function tellHub(subscription: PushSubscription) {
  const { p256dh = "", auth = "" } = subscription.toJSON().keys ?? {};
  return write("subscribe_push", { endpoint: subscription.endpoint, p256dh, auth, labels });
}

/** If so, the hub is told afresh: the browser's address or language may have changed. */
export async function pushIsOn(): Promise<boolean> {
  const subscription = await (await manager())?.getSubscription();
  if (!subscription || !(await read("show_push", {})).subscribed) return false;
  await tellHub(subscription);
  return true;
}

export async function turnPushOn() {
  if (!("PushManager" in window)) {
    throw new Error(
      t`This browser has no Web Push. On an iPhone or iPad, first add the app to the Home Screen.`,
    );
  }
  // First, as Safari asks only within the tap.
  if ((await Notification.requestPermission()) !== "granted") {
    throw new Error(t`The browser blocks notifications here; allow them in its settings for this site.`);
  }
  const push = await manager();
  if (!push) throw new Error(t`The app is not stored in this browser yet; reload the page and try again.`);
  const { public_key } = await read("show_push", {});
  // An earlier one may be dead, another member's, or made for another key.
  await (await push.getSubscription())?.unsubscribe();
  await tellHub(await push.subscribe({ userVisibleOnly: true, applicationServerKey: public_key }));
}

export async function turnPushOff() {
  await write("unsubscribe_push", {});
  await (await (await manager())?.getSubscription())?.unsubscribe();
}
