import { t } from "@lingui/core/macro";
import type { Replica } from "./replica";
import type { Issue } from "./types";
import { issuesByKey } from "./views";

const PROVISIONAL_KEY = /-NEW([0-9A-F]{5})$/;

/** As the hub makes them: the time in milliseconds, and ten random digits. */
export function newId(): string {
  const random = crypto.randomUUID().slice(-10);
  return Date.now().toString(16).padStart(11, "0") + random;
}

/** Stands in until the hub has given the issue a number. */
export function provisionalKey(project: string, id: string): string {
  return `${project}-NEW${id.slice(-5).toUpperCase()}`;
}

/** By its key, its id, or the provisional key that it once had. */
export function findIssue(replica: Pick<Replica, "issues">, name: string): Issue | undefined {
  const found = replica.issues.get(name) ?? issuesByKey(replica).get(name.toUpperCase());
  const endOfId = PROVISIONAL_KEY.exec(name)?.[1]?.toLowerCase();
  if (found || !endOfId) return found;
  return [...replica.issues.values()].findLast((issue) => issue.id.endsWith(endOfId));
}

export function idOf(replica: Replica, key: string): string {
  return findIssue(replica, key)?.id ?? key;
}

export function keyOf(replica: Replica, id: string): string {
  return replica.issues.get(id)?.key ?? id;
}

/** For a sentence. */
export function nameOf(replica: Replica, id: string): string {
  return replica.issues.get(id)?.key ?? t`an issue`;
}
