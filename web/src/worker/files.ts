// Keeps one version of the app's files, so that it opens with no network. It never sees the workspace's data.

declare const self: ServiceWorkerGlobalScope;
declare const APP_FILES: string[];
declare const APP_VERSION: string;

const CACHE = `app-${APP_VERSION}`;
/** The paths at which the hub serves the app. */
const PAGE = /^\/((?!(api|mcp|assets)(\/|$))[a-z-]+(\/.*)?)?$/;

// All or nothing: a version with a file missing is never started.
self.addEventListener("install", (event) => {
  event.waitUntil(caches.open(CACHE).then((cache) => cache.addAll(APP_FILES)));
});

// A new version waits until a page asks for it or all pages have closed, since they need the old files.
self.addEventListener("message", (event) => {
  if (event.data === "start") void self.skipWaiting();
});

self.addEventListener("activate", (event) => {
  event.waitUntil(takeOver());
});

self.addEventListener("fetch", (event) => {
  const { request } = event;
  const { origin, pathname } = new URL(request.url);
  const file = request.mode === "navigate" && PAGE.test(pathname) ? "/index.html" : pathname;
  if (request.method !== "GET" || origin !== location.origin || !APP_FILES.includes(file)) return;
  event.respondWith(caches.match(file, { cacheName: CACHE }).then((kept) => kept ?? fetch(request)));
});

async function takeOver() {
  const older = (await caches.keys()).filter((name) => name.startsWith("app-") && name !== CACHE);
  await Promise.all(older.map((name) => caches.delete(name)));
  await self.clients.claim();
}

export {};
