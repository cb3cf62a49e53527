import { type Editing, worksOffline } from "./edits";
import { writeNow } from "./http";
import { sync } from "./store";
import type { Input, Operation, Output } from "./types";

export { messageOf, Refusal, read, refusedWith, Unreachable } from "./http";

/** An operation in edits.ts shows at once and can wait for the hub. Any other happens now or not at all. */
export function write<Name extends Operation>(name: Name, input: Input<Name>): Promise<Output<Name>> {
  if (!worksOffline(name)) return writeNow(name, input);
  return sync.edit(name, input as Input<Editing>) as Promise<Output<Name>>;
}
