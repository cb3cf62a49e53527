// Shows the hub's Web Push messages, and opens the inbox when one is tapped.

declare const self: ServiceWorkerGlobalScope;

type Message = { label: string; issue: string; title: string; actor: string; text: string; more: number };

self.addEventListener("push", (event) => {
  const message: Message | undefined = event.data?.json();
  if (!message) return;
  const { label, issue, title, actor, text, more } = message;
  const heading = `${label}: ${issue} ${title}`;
  event.waitUntil(
    self.registration.showNotification(more ? `(+${more}) ${heading}` : heading, {
      body: text ? `${actor}: ${text}` : actor,
      icon: "/icon-192.png",
    }),
  );
});

self.addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(openInbox());
});

async function openInbox() {
  const [tab] = await self.clients.matchAll({ type: "window" });
  if (!tab) return self.clients.openWindow("/inbox");
  await tab.focus();
  return new URL(tab.url).pathname === "/inbox" ? tab : tab.navigate("/inbox");
}

export {};
