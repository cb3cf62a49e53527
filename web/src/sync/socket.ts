import { Refusal, Unreachable } from "./http";
import type { Input, Operation, Output } from "./types";

export const WAIT_SECONDS = 30;
const SILENCE_MS = (WAIT_SECONDS + 15) * 1000;
const RETRY_MS = 1000;
/** The hub closes with this plus an HTTP status. */
const REFUSED = 4000;

export type Call = <Name extends Operation>(
  name: Name,
  input: Input<Name>,
  key?: string,
) => Promise<Output<Name>>;
export type Link = { call: Call; close(): void; readonly closed: boolean };

type Caller = { resolve: (result: never) => void; reject: (error: Error) => void };

class Connection implements Link {
  closed = false;
  private readonly socket = new WebSocket(`${location.origin.replace("http", "ws")}/api/socket`);
  private readonly opened = new Promise((resolve) => this.socket.addEventListener("open", resolve));
  private readonly callers = new Map<number, Caller>();
  private nextId = 1;

  constructor() {
    this.socket.onmessage = ({ data }) => {
      const { id, result, error, status } = JSON.parse(data);
      if (error) this.callers.get(id)?.reject(new Refusal(error, status));
      else this.callers.get(id)?.resolve(result as never);
    };
    this.socket.onclose = ({ code, reason }) =>
      this.close(code > REFUSED ? new Refusal(reason, code - REFUSED) : new Unreachable());
  }

  call<Result>(operation: string, input: unknown, key?: string): Promise<Result> {
    if (this.closed) return Promise.reject(new Unreachable());
    const id = this.nextId++;
    // After the machine has slept, a socket can be dead without ever closing.
    const watchdog = setTimeout(() => this.close(), SILENCE_MS);
    void this.opened.then(() => this.socket.send(JSON.stringify({ id, operation, input, key })));
    return new Promise<Result>((resolve, reject) => this.callers.set(id, { resolve, reject })).finally(() => {
      clearTimeout(watchdog);
      this.callers.delete(id);
    });
  }

  close(error: Error = new Unreachable()) {
    this.closed = true;
    this.socket.close();
    for (const caller of this.callers.values()) caller.reject(error);
  }
}

let connection: Connection | undefined;

export function connectAnew(): Link {
  connection?.close();
  connection = new Connection();
  return connection;
}

/** A read that waits for news. These share one socket, as a browser allows only six requests at a time. */
export function waitOn<Name extends Operation>(name: Name, input: Input<Name>): Promise<Output<Name>> {
  if (!connection || connection.closed) connection = new Connection();
  return connection.call(name, input);
}

export function pauseBeforeRetry(): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, RETRY_MS));
}
