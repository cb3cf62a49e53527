// For tests against a real hub: browsers whose network and storage can fail, and whose tabs can die.
import "fake-indexeddb/auto";
import { database } from "./database";
import type { Editing } from "./edits";
import { Refusal, Unreachable } from "./http";
import { type Replica, tablesOf } from "./replica";
import type { Call, Link } from "./socket";
import { Sync } from "./sync";
import type { Input, Output } from "./types";

/** From tests/web/test_convergence.py. */
const { VITE_HUB: HUB, VITE_TOKENS } = import.meta.env;
export const TOKENS: [string, string] = JSON.parse(VITE_TOKENS);

export function callAs(token: string, signal?: AbortSignal): Call {
  return async (name, input, key) => {
    const headers = { Authorization: `Bearer ${token}`, ...(key && { "Idempotency-Key": key }) };
    const init = { method: "POST", headers, body: JSON.stringify(input), signal };
    const [response, reply] = await fetch(`${HUB}/api/${name}`, init)
      .then(async (response) => [response, await response.json()])
      .catch(() => Promise.reject(new Unreachable()));
    if (!response.ok) throw new Refusal(reply.error, response.status);
    return reply;
  };
}

export function pause(ms: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, ms));
}

export function recordsOf(replica: Replica) {
  const tables = tablesOf(replica).filter(([, table]) => table.size);
  return Object.fromEntries(tables.map(([kind, table]) => [kind, Object.fromEntries(table)]));
}

export class Browser {
  readonly storage = database(crypto.randomUUID());
  readonly tabs = new Set<Tab>();
  online = true;
  storageWorks = true;
  repliesToLose = 0;
  shape = "first";

  constructor(public token = TOKENS[0]) {}

  setOnline(online: boolean) {
    this.online = online;
    for (const tab of this.tabs) tab.sync.reconnect();
  }

  async open(): Promise<Tab> {
    const tab = new Tab(this);
    this.tabs.add(tab);
    await tab.sync.open();
    void tab.stayConnected();
    return tab;
  }

  close() {
    for (const tab of this.tabs) tab.die();
  }
}

export class Tab {
  readonly sync: Sync;

  constructor(readonly browser: Browser) {
    const never = new Promise<never>(() => {});
    this.sync = new Sync({
      database: () =>
        !this.alive ? never : browser.storageWorks ? browser.storage() : Promise.reject(new Error()),
      shape: browser.shape,
      connect: () => this.connect(),
      read: (name, input) => this.connect().call(name, input),
      tell: (news) => {
        for (const tab of this.alive ? browser.tabs : [])
          if (tab !== this) setTimeout(() => tab.sync.hear(news));
      },
      async painted() {},
      forget() {},
    });
  }

  get alive() {
    return this.browser.tabs.has(this);
  }

  get replica() {
    return this.sync.useReplica.getState();
  }

  get session() {
    return this.sync.useSession.getState();
  }

  get unsent() {
    return this.sync.useUnsent.getState();
  }

  write<Name extends Editing>(name: Name, input: Input<Name>) {
    return this.sync.edit(name, input) as Promise<Output<Name>>;
  }

  die() {
    this.browser.tabs.delete(this);
    this.sync.reconnect();
  }

  async stayConnected() {
    while (this.alive) if (!(await this.sync.connect())) await pause(10);
  }

  private connect(): Link {
    const { browser } = this;
    const cut = new AbortController();
    const call = callAs(browser.token, cut.signal);
    return {
      async call(name, input, key) {
        if (!browser.online) throw new Unreachable();
        const reply = await call(name, input, key);
        if (key && browser.repliesToLose > 0) {
          browser.repliesToLose--;
          throw new Unreachable();
        }
        return reply;
      },
      close: () => cut.abort(),
      get closed() {
        return cut.signal.aborted;
      },
    };
  }
}
