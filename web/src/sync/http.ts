import { t } from "@lingui/core/macro";
import type { Input, Operation, Output } from "./types";

/** The hub said no. Its message is a sentence for people. */
export class Refusal extends Error {
  constructor(
    message: string,
    readonly status: number,
  ) {
    super(message);
  }
}

export class Unreachable extends Error {
  constructor(message = t`The hub does not answer. Check that \`qd up\` is running, then try again.`) {
    super(message);
  }
}

export function refusedWith(error: unknown, ...statuses: number[]): boolean {
  return error instanceof Refusal && statuses.includes(error.status);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export async function post(name: string, input: unknown, headers: Record<string, string> = {}) {
  const init = {
    method: "POST",
    headers: { "Content-Type": "application/json", ...headers },
    body: JSON.stringify(input),
  };
  const { response, reply } = await fetch(`/api/${name}`, init)
    .then(async (response) => ({ response, reply: await response.json() }))
    .catch(() => Promise.reject(new Unreachable()));
  if (!response.ok) throw new Refusal(reply.error, response.status);
  return reply;
}

export function read<Name extends Operation>(name: Name, input: Input<Name>): Promise<Output<Name>> {
  return post(name, input);
}

let lastUnanswered: { request: string; key: string } | undefined;

/** Trying again after a lost answer sends the same key, so the hub acts once. */
export async function writeNow<Name extends Operation>(
  name: Name,
  input: Input<Name>,
): Promise<Output<Name>> {
  const request = JSON.stringify([name, input]);
  const key = lastUnanswered?.request === request ? lastUnanswered.key : crypto.randomUUID();
  lastUnanswered = undefined;
  try {
    return await post(name, input, { "Idempotency-Key": key });
  } catch (error) {
    if (!(error instanceof Unreachable)) throw error;
    lastUnanswered = { request, key };
    throw new Unreachable(
      t`The hub does not answer, and this cannot be sent later. Try again once it is back.`,
    );
  }
}
